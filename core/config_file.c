/* The syntax of a config file, in whatever encoding and line ending an editor saved it. */
#include <errno.h>
#include <string.h>

#include "config.h"
#include "system.h"

enum { LINE_SIZE = 8192 };
enum encoding { UTF8, UTF16_LITTLE, UTF16_BIG };

struct source {
    const uint8_t *next, *end;
    enum encoding encoding;
    struct pmtap_setting place; /* the origin and line, for complaints */
    const char *section;        /* null after a broken heading, whose keys are then skipped */
};

static enum encoding detect_encoding(const uint8_t *bytes, size_t length)
{
    if (length < 2 || length % 2)
        return UTF8;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return UTF16_LITTLE;
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return UTF16_BIG;
    return UTF8;
}

/* The next code unit without taking it, or -1 at the end. */
static int32_t peek(const struct source *source)
{
    if (source->next == source->end)
        return -1;
    if (source->encoding == UTF8)
        return source->next[0];
    int high = source->encoding == UTF16_LITTLE;
    return source->next[high] << 8 | source->next[!high];
}

static int32_t take(struct source *source)
{
    int32_t unit = peek(source);
    if (unit >= 0)
        source->next += source->encoding == UTF8 ? 1 : 2;
    return unit;
}

static size_t put_utf8(char *out, int32_t code)
{
    size_t length = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length; --i; code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)((0xf00 >> length) | code);
    return length;
}

/* Returns what is wrong with the line, or null. */
static const char *read_line(struct source *source, char line[LINE_SIZE])
{
    const char *problem = NULL;
    size_t length = 0;
    int32_t unit;
    while ((unit = take(source)) >= 0 && unit != '\n' && unit != '\r') {
        if (unit >> 10 == 0x36 && peek(source) >> 10 == 0x37)
            unit = 0x10000 + ((unit & 0x3ff) << 10) + (take(source) & 0x3ff);
        if (unit == 0) {
            source->next = source->end;
            problem = "this is not a text file";
        } else if (length > LINE_SIZE - 5) {
            problem = "the line is too long";
        } else if (unit < 0x80 || source->encoding == UTF8) {
            line[length++] = (char)unit;
        } else {
            length += put_utf8(line + length, unit);
        }
    }
    if (unit == '\r' && peek(source) == '\n')
        take(source);
    line[length] = '\0';
    return problem;
}

static bool is_comment_or_end(const char *text)
{
    return !*text || *text == '#' || *text == ';';
}

/* Taken as text, a shell's $NAME would quietly name another directory than was meant. */
static const char *check_for_variable(const char *text)
{
    while ((text = strchr(text, '$'))) {
        char next = pmtap_lower(*++text);
        if ((next >= 'a' && next <= 'z') || next == '{' || next == '(')
            return "a $VARIABLE is not expanded here; to keep the $, use 'single quotes'";
    }
    return NULL;
}

/* A comment follows a blank, so that a path may hold a '#'. */
static const char *cut_comment(char *text)
{
    for (bool starts_word = true; *text; text += starts_word ? pmtap_blank_length(text) : 1) {
        if (starts_word && is_comment_or_end(text))
            break;
        if (starts_word && (*text == '=' || strncmp(text, "// ", 3) == 0))
            return "a line holds one KEY = VALUE, and a comment starts with #";
        starts_word = pmtap_blank_length(text);
    }
    *text = '\0';
    return NULL;
}

/* Cuts off quotes and a trailing comment. Returns what is wrong, or null. */
static const char *bare_value(char *text, char **value)
{
    /* Odd rows are single quotes. */
    static const char quotes[][2][4] = {{"\"", "\""},
                                        {"'", "'"},
                                        {"\xe2\x80\x9c", "\xe2\x80\x9d"},
                                        {"\xe2\x80\x98", "\xe2\x80\x99"},
                                        {"\xe2\x80\x9e", "\xe2\x80\x9c"}};
    text = pmtap_trim(text);
    for (size_t i = 0; i < sizeof quotes / sizeof *quotes; i++) {
        size_t length = strlen(quotes[i][0]);
        if (strncmp(text, quotes[i][0], length) != 0)
            continue;
        *value = text + length;
        char *closing = strstr(*value, quotes[i][1]);
        if (!closing || !is_comment_or_end(pmtap_trim(closing + length)))
            return "a quoted value needs its closing quote, and only a comment after it";
        *closing = '\0';
        *value = pmtap_trim(*value); /* as in a variable, which is how `pmtap run` passes it on */
        return i % 2 ? NULL : check_for_variable(*value);
    }
    const char *problem = cut_comment(text);
    *value = pmtap_trim(text);
    return problem ? problem : check_for_variable(*value);
}

static const char *parse_heading(struct source *source, char *line)
{
    char *closing = strchr(line, ']');
    source->section = NULL;
    if (!closing || !is_comment_or_end(pmtap_trim(closing + 1)))
        return "a section heading is a name in [brackets], alone on its line";
    *closing = '\0';
    const char *name = pmtap_trim(line + 1);
    source->section = pmtap_config_keep("", name, strlen(name));
    return NULL;
}

static const char *parse_line(struct source *source, char *line)
{
    if (is_comment_or_end(line))
        return NULL;
    if (*line == '[')
        return parse_heading(source, line);
    char *equals = line + strcspn(line, "=#");
    if (*equals != '=' || equals == line)
        return "expected KEY = VALUE";
    *equals = '\0';
    char *value;
    const char *problem = bare_value(equals + 1, &value);
    if (problem)
        return problem;
    struct pmtap_setting setting = source->place;
    setting.value = pmtap_config_keep("", value, strlen(value));
    if (source->section)
        pmtap_config_add(source->section, pmtap_trim(line), setting);
    return NULL;
}

void pmtap_config_read_bytes(const char *bytes, size_t length, const char *origin)
{
    const uint8_t *start = (const uint8_t *)bytes;
    struct source source = {start, start + length, detect_encoding(start, length), {0}, ""};
    source.place.origin = pmtap_config_keep("", origin, strlen(origin));
    if (!source.place.origin)
        return;
    if (length > PMTAP_CONFIG_FILE_MAX) {
        pmtap_config_complain(&source.place, "a config file holds at most %d bytes",
                              PMTAP_CONFIG_FILE_MAX);
        return;
    }
    while (source.next != source.end) {
        char line[LINE_SIZE];
        source.place.line++;
        const char *problem = read_line(&source, line);
        if (!problem)
            problem = parse_line(&source, pmtap_trim(line));
        if (problem)
            pmtap_config_complain(&source.place, "%s", problem);
    }
}

void pmtap_config_read_file(const char *path)
{
    static char bytes[PMTAP_CONFIG_FILE_MAX + 2];
    long length = pmtap_read_text(path, bytes, sizeof bytes);
    if (length < 0)
        pmtap_config_complain(NULL, "cannot read the config file %.500s: %s", path,
                              pmtap_error_text(errno));
    else
        pmtap_config_read_bytes(bytes, (size_t)length, path);
}
