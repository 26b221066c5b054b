/* The syntax of a config file, in whatever encoding and line ending an editor saved it. */
#include <errno.h>
#include <string.h>

#include "config.h"
#include "pmtap_plugin.h"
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
    char next = pmtap_lower(text[1]);
    if (*text == '$' && ((next >= 'a' && next <= 'z') || next == '{' || next == '('))
        return "a $VARIABLE is not expanded here; to keep the $, use 'single quotes'";
    return NULL;
}

/* Odd rows are single quotes. */
static const char quotes[][2][4] = {{"\"", "\""},
                                    {"'", "'"},
                                    {"\xe2\x80\x9c", "\xe2\x80\x9d"},
                                    {"\xe2\x80\x98", "\xe2\x80\x99"},
                                    {"\xe2\x80\x9e", "\xe2\x80\x9c"}};

/* The row of the quote that `text` starts with, or -1. */
static int find_quote(const char *text)
{
    int row = sizeof quotes / sizeof *quotes;
    while (row-- && strncmp(text, quotes[row][0], strlen(quotes[row][0])) != 0)
        continue;
    return row;
}

/* Whether the text before `end` is a switch, a count, a size or a time. */
static bool is_typed(const char *text, char *end)
{
    uint64_t unused_value;
    char cut = *end;
    *end = '\0';
    bool is_parsed = false;
    for (uint32_t type = PMTAP_OPTION_SWITCH; type <= PMTAP_OPTION_DURATION; type++)
        is_parsed |= pmtap_parse_value(type, text, &unused_value);
    *end = cut;
    return is_parsed;
}

/* Removes a trailing comment, and the quotes around the value or around the items of a
 * list. A comment follows a blank, so that a path may hold a '#'. In "8M#why", only the
 * key's type tells, so the rest is left for pmtap_config_check_type. Returns what is wrong. */
static const char *strip_value(char *value)
{
    bool starts_item = true, starts_word = true, follows_quote = false, may_be_comment = false;
    const char *text = value;
    char *out = value;
    while (*text && !(starts_word && is_comment_or_end(text))) {
        size_t length = pmtap_blank_length(text), closing_length = 0;
        bool is_literal = may_be_comment;
        int row;
        if (length) {
            starts_word = true;
        } else if (*text == ',') {
            length = 1;
            starts_item = !may_be_comment;
            starts_word = follows_quote;
            follows_quote = false;
        } else if (follows_quote) {
            return "only a comma or a comment may follow a closing quote";
        } else if (starts_item && (row = find_quote(text)) >= 0) {
            text += strlen(quotes[row][0]);
            const char *closing = strstr(text, quotes[row][1]);
            if (!closing)
                return "a quoted value needs its closing quote";
            length = (size_t)(closing - text);
            closing_length = strlen(quotes[row][1]);
            is_literal = row % 2;
            starts_word = follows_quote = true;
        } else if (starts_word && !is_literal && (*text == '=' || strncmp(text, "// ", 3) == 0)) {
            return "a line holds one KEY = VALUE, and a comment starts with #";
        } else {
            length = 1;
            starts_item = starts_word = false;
            may_be_comment |= *text == '#' && is_typed(value, out);
        }
        for (; length; length--) {
            const char *problem = is_literal ? NULL : check_for_variable(text);
            if (problem)
                return problem;
            *out++ = *text++;
        }
        text += closing_length;
    }
    *out = '\0';
    return NULL;
}

static const char *parse_heading(struct source *source, char *line)
{
    char *closing = strchr(line, ']');
    source->section = NULL;
    if (!closing || !is_comment_or_end(pmtap_trim(closing + 1)))
        return "a section heading is a name in [brackets], alone on its line";
    *closing = '\0';
    source->section = pmtap_config_keep(pmtap_trim(line + 1));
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
    char *value = pmtap_trim(equals + 1);
    const char *problem = strip_value(value);
    /* Trimmed even in quotes, as in a variable, which is how `pmtap run` passes it on. */
    if (!problem && source->section)
        pmtap_config_add(source->section, pmtap_trim(line), pmtap_trim(value), &source->place);
    return problem;
}

void pmtap_config_read_bytes(const char *bytes, size_t length, const char *origin)
{
    const uint8_t *start = (const uint8_t *)bytes;
    struct source source = {start, start + length, detect_encoding(start, length), {0}, ""};
    source.place.origin = pmtap_config_keep(origin);
    if (!source.place.origin)
        return;
    if (length > PMTAP_CONFIG_FILE_MAX) {
        pmtap_config_complain(&source.place, "a config file holds at most %d bytes",
                              PMTAP_CONFIG_FILE_MAX);
        return;
    }
    while (source.next != source.end) {
        static char line[LINE_SIZE];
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
