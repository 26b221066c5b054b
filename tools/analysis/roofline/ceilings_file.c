/* Reads a file of ceilings. */
#include "analysis/roofline/ceilings.h"

#include "reader/memory.h"
#include "value.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { MOST_CORES = 1000000, QUOTED_BYTES = 60 };

struct parser {
    struct ceilings *ceilings;
    unsigned line; /* 0: the file as a whole */
    bool has_format;
    char *error;
};

static __attribute__((format(printf, 2, 3))) bool fail(struct parser *parser, const char *format,
                                                       ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *what = string_vformat(format, arguments);
    va_end(arguments);
    char *printable = text_printable(text_of(what));
    const char *path = parser->ceilings->path;
    parser->error = parser->line ? string_format("%s:%u: %s", path, parser->line, printable)
                                 : string_format("%s: %s", path, printable);
    free(printable);
    free(what);
    return false;
}

/* For "%.*s". */
#define QUOTED(string) (int)text_start(text_of(string), QUOTED_BYTES).length, (string)

static char *after_blanks(char *text)
{
    for (size_t length; (length = pmtap_blank_length(text));)
        text += length;
    return text;
}

/* Takes the next line, without its comment and the blanks around it. Null at the end. */
static char *next_line(char **rest)
{
    char *line = *rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
    *end = '\0';
    line[strcspn(line, "#")] = '\0';
    return pmtap_trim(line);
}

/* 0 for a unit that is none of these. A small b would be bits. */
static double unit_factor(const char *unit, enum ceiling kind)
{
    static const char prefixes[] = "KMGTP";
    const char *prefix = *unit ? strchr(prefixes, *unit == 'k' ? 'K' : *unit) : NULL;
    const bool is_flops = kind <= CEILING_SINGLE, is_binary = prefix && !is_flops && unit[1] == 'i';
    double factor = 1;
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        factor *= is_binary ? 1024 : 1000;
    unit += (prefix != NULL) + is_binary;
    if (is_flops)
        return pmtap_is_word(unit, "flop/s") || pmtap_is_word(unit, "flops") ? factor : 0;
    return strcmp(unit, "B/s") == 0 || pmtap_is_word(unit, "byte/s") ? factor : 0;
}

/* The command keeps the C locale, so strtod wants a point. */
static bool read_rate(struct parser *parser, enum ceiling kind, char *text, double *rate)
{
    const char *name = ceiling_name(kind), *unit = ceiling_unit(kind);
    char *end;
    const double number = strtod(text, &end);
    if (*end == ',')
        return fail(parser, "write '%.*s' without a comma, as in 2150.4 G%s", QUOTED(text), unit);
    const bool is_decimal = end > text && text + strspn(text, DIGITS ".eE+-") >= end;
    *rate = is_decimal ? number * unit_factor(after_blanks(end), kind) : 0;
    if (*rate >= 1 && *rate <= 1e24)
        return true;
    return fail(parser, "%s takes a positive number with its unit, such as 204.8 G%s, not '%.*s'",
                name, unit, QUOTED(text));
}

static int find_kind(const char *key)
{
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        if (strcasecmp(key, ceiling_name(kind)) == 0)
            return kind;
    return -1;
}

static bool read_ceiling(struct parser *parser, enum ceiling kind, char *value)
{
    static const char absent[] = "absent:";
    struct ceilings *ceilings = parser->ceilings;
    if (!ceilings->set_count)
        return fail(parser, "%s belongs below a heading such as [64 cores]", ceiling_name(kind));
    struct ceiling_set *set = &ceilings->sets[ceilings->set_count - 1];
    if (set->values[kind] || set->reasons[kind])
        return fail(parser, "%s is given twice", ceiling_name(kind));
    if (strncmp(value, absent, strlen(absent)) != 0)
        return read_rate(parser, kind, value, &set->values[kind]);
    set->reasons[kind] = text_printable(text_of(after_blanks(value + strlen(absent))));
    return true;
}

static bool read_heading(struct parser *parser, char *line)
{
    struct ceilings *ceilings = parser->ceilings;
    char *number = after_blanks(line + 1), *word = after_blanks(number + strspn(number, DIGITS));
    const unsigned long cores = word > number ? strtoul(number, NULL, 10) : 0;
    const bool has_word = strncasecmp(word, "core", strlen("core")) == 0;
    char *end = has_word ? word + strlen("core") : word;
    end += pmtap_lower(*end) == 's';
    if (!cores || cores > MOST_CORES || !has_word || strcmp(after_blanks(end), "]") != 0)
        return fail(parser, "a heading is like [1 core] or [64 cores], not '%.*s'", QUOTED(line));
    for (size_t i = 0; i < ceilings->set_count; i++)
        if (ceilings->sets[i].cores == cores)
            return fail(parser, "%.*s is given twice", QUOTED(line));
    APPEND(ceilings->sets, ceilings->set_count)->cores = (uint32_t)cores;
    return true;
}

static bool read_property(struct parser *parser, const char *key, const char *value)
{
    struct ceilings *ceilings = parser->ceilings;
    const struct {
        const char *key;
        char **text;
    } properties[] = {{"model", &ceilings->model},
                      {"host", &ceilings->host},
                      {"date", &ceilings->date},
                      {"vectors", &ceilings->vectors},
                      {"measured_by", &ceilings->measured_by},
                      {"warning", NULL}};
    struct pmtap_nearest nearest = {.word = key};
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        pmtap_nearest_offer(&nearest, properties[i].key, NULL);
        if (!pmtap_is_word(key, properties[i].key))
            continue;
        char **text = properties[i].text;
        if (text && *text)
            return fail(parser, "%s is given twice", key);
        char *printable = *value ? text_printable(text_of(value)) : NULL;
        if (text) {
            *text = printable;
        } else if (printable) {
            lines_add(&ceilings->warnings, "%s", printable);
            free(printable);
        }
        return true;
    }
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        pmtap_nearest_offer(&nearest, ceiling_name(kind), NULL);
    if (nearest.is_plausible)
        return fail(parser, "unknown key '%.*s'; did you mean '%s'?", QUOTED(key), nearest.best);
    return fail(parser,
                "unknown key '%.*s'; the ceilings are double, single, L1, L2, L3 and memory",
                QUOTED(key));
}

static bool starts_the_file(const char *line)
{
    return strncasecmp(line, CEILINGS_KEY, strlen(CEILINGS_KEY)) == 0;
}

static bool read_format(struct parser *parser, const char *key, const char *value)
{
    const bool is_number = pmtap_is_word(key, CEILINGS_KEY) && !value[strspn(value, DIGITS)];
    const unsigned long format = is_number ? strtoul(value, NULL, 10) : 0;
    if (format > CEILINGS_FORMAT)
        return fail(parser, "format %.*s needs a newer pmtap", QUOTED(value));
    if (*key == '{')
        return fail(parser, "this is JSON; save the ceilings without --format json");
    if (format != CEILINGS_FORMAT)
        return fail(parser, "a file of ceilings starts with '" CEILINGS_KEY " = 1'");
    return parser->has_format = true;
}

static char *without_quotes(char *value)
{
    const size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool read_line(struct parser *parser, char *line)
{
    if (*line == '[' && parser->has_format)
        return read_heading(parser, line);
    char *equals = strchr(line, '=');
    if (!equals)
        return parser->has_format ? fail(parser, "expected KEY = VALUE, not '%.*s'", QUOTED(line))
                                  : read_format(parser, line, "");
    *equals = '\0';
    char *key = pmtap_trim(line), *value = without_quotes(pmtap_trim(equals + 1));
    if (!parser->has_format)
        return read_format(parser, key, value);
    if (pmtap_is_word(key, CEILINGS_KEY))
        return fail(parser, "a second file starts here; keep one CPU's ceilings in each file");
    const int kind = find_kind(key);
    return kind < 0 ? read_property(parser, key, value) : read_ceiling(parser, kind, value);
}

static int by_cores(const void *a, const void *b)
{
    return ORDER(((const struct ceiling_set *)a)->cores, ((const struct ceiling_set *)b)->cores);
}

static char *after_mark(char *text)
{
    const size_t length = strlen(BYTE_ORDER_MARK);
    return strncmp(text, BYTE_ORDER_MARK, length) == 0 ? text + length : text;
}

static bool read_text(struct parser *parser, char *text)
{
    struct ceilings *ceilings = parser->ceilings;
    char *rest = after_mark(text);
    for (char *line; (line = next_line(&rest));) {
        parser->line++;
        if (*line && !read_line(parser, line))
            return false;
    }
    parser->line = 0;
    array_sort(ceilings->sets, ceilings->set_count, sizeof *ceilings->sets, by_cores);
    for (size_t i = 0; i < ceilings->set_count; i++)
        for (int kind = 0; kind < CEILING_KINDS; kind++)
            if (ceilings->sets[i].values[kind])
                return true;
    return fail(parser, "there is no ceiling in it");
}

char *ceilings_read(struct ceilings *ceilings, const char *path)
{
    *ceilings = (struct ceilings){.path = text_printable(text_of(path))};
    struct parser parser = {.ceilings = ceilings};
    char *text = allocate(CEILINGS_FILE_MAX + 2, 1);
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(text, 1, CEILINGS_FILE_MAX + 1, file) : 0;
    if (!file || ferror(file))
        parser.error = string_format("cannot read %s: %s", ceilings->path, strerror(errno));
    else if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        fail(&parser, "it is in UTF-16; save it as UTF-8");
    else if (strlen(text) < length)
        fail(&parser, "it is not text, and so not a file of ceilings");
    else if (length > CEILINGS_FILE_MAX)
        fail(&parser, "it is too large for a file of ceilings");
    else
        read_text(&parser, text);
    if (file)
        fclose(file);
    free(text);
    return parser.error;
}

bool is_ceilings_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > CEILINGS_FILE_MAX)
        return false;
    const int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    char *text = allocate((size_t)status.st_size + 1, 1), *line = NULL;
    if (read(file, text, (size_t)status.st_size) > 0)
        for (char *rest = after_mark(text); (line = next_line(&rest)) && !*line;)
            continue;
    const bool is_one = line && starts_the_file(line);
    free(text);
    close(file);
    return is_one;
}
