/* The format of a group's file. */
#include "formula.h"
#include "group.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define DURATION "seconds"

enum { VALUE_MAX = 1000 };

struct reader {
    struct group *group;
    unsigned line;
    bool is_in_events;
    struct group_formula *formula; /* the one being read or checked */
    const char *version;
};

__attribute__((format(printf, 2, 3))) static bool fail(const struct reader *reader,
                                                       const char *format, ...)
{
    struct group *group = reader->group;
    size_t size = sizeof group->error;
    int length = reader->line
                     ? snprintf(group->error, size, "%.500s:%u: ", group->path, reader->line)
                     : snprintf(group->error, size, "%.500s: ", group->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(group->error + length, size - (size_t)length, format, arguments);
    va_end(arguments);
    return false;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static char *unquoted(char *text)
{
    text = trim(text);
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", *text) || strchr(text + 1, *text) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

/* Prose may speak of "#1". */
static char *without_comment(char *text, bool is_prose)
{
    char *comment = strstr(text, is_prose ? "# " : "#");
    if (comment)
        *comment = '\0';
    return unquoted(text);
}

/* Not strcasecmp, which follows the application's locale. `word` is of lower-case letters. */
static bool is_word(const char *text, const char *word)
{
    for (; *word && (*text | 0x20) == *word; word++)
        text++;
    return !*word && !*text;
}

static int find_event(const struct group *group, const char *alias, size_t length)
{
    for (unsigned i = 0; i < group->event_count; i++) {
        const char *known = group->events[i].alias;
        if (strlen(known) == length && memcmp(known, alias, length) == 0)
            return (int)i;
    }
    return -1;
}

static bool read_choices(const struct reader *reader, struct group_event *event, char *list)
{
    for (char *choice; (choice = strsep(&list, "|"));) {
        choice = trim(choice);
        if (!*choice)
            return fail(reader, "'%s' lacks the name of an event", event->alias);
        if (strpbrk(choice, BLANKS))
            return fail(reader, "'%.200s' is not one name; part alternatives with |", choice);
        if (event->choice_count == GROUP_CHOICE_LIMIT)
            return fail(reader, "more than %d alternatives", GROUP_CHOICE_LIMIT);
        event->choices[event->choice_count++] = choice;
    }
    return true;
}

static bool read_event(const struct reader *reader, const char *alias, char *value)
{
    struct group *group = reader->group;
    size_t length = strlen(alias);
    if (formula_name_length(alias, length) != length || length > GROUP_ALIAS_MAX)
        return fail(reader,
                    "a formula cannot use the name '%.200s'; take up to %d letters, digits and _, "
                    "and no digit first",
                    alias, GROUP_ALIAS_MAX);
    if (strcmp(alias, DURATION) == 0)
        return fail(reader, "'" DURATION "' is the duration of a row; take another name");
    int earlier = find_event(group, alias, length);
    if (earlier >= 0)
        return fail(reader, "'%s' is already set on line %u", alias, group->events[earlier].line);
    if (group->event_count == GROUP_EVENT_LIMIT)
        return fail(reader, "more than %d events", GROUP_EVENT_LIMIT);
    struct group_event *event = &group->events[group->event_count++];
    *event = (struct group_event){.alias = alias, .line = reader->line};
    return read_choices(reader, event, value);
}

static bool read_heading(struct reader *reader, char *line)
{
    struct group *group = reader->group;
    char *end = strchr(line, ']');
    while (end && *(end + 1 + strspn(end + 1, BLANKS)) != '#' && end[1])
        end = strchr(end + 1, ']');
    if (!end)
        return fail(reader, "a heading must end with ]");
    *end = '\0';
    const char *title = trim(line + 1);
    reader->formula = NULL;
    reader->is_in_events = is_word(title, "events");
    if (reader->is_in_events)
        return true;
    if (!*title)
        return fail(reader, "a heading needs the title of a metric");
    for (unsigned i = 0; i < group->formula_count; i++)
        if (strcmp(group->formulas[i].title, title) == 0)
            return fail(reader, "[%.200s] is there twice", title);
    if (group->formula_count == GROUP_FORMULA_LIMIT)
        return fail(reader, "more than %d formulas", GROUP_FORMULA_LIMIT);
    reader->formula = &group->formulas[group->formula_count++];
    *reader->formula = (struct group_formula){.title = title, .line = reader->line};
    return true;
}

static const char **field_of(struct reader *reader, const char *key)
{
    struct group_formula *formula = reader->formula;
    if (is_word(key, "help"))
        return formula ? &formula->help : &reader->group->help;
    if (!formula && is_word(key, "absent"))
        return &reader->group->absent;
    if (!formula)
        return is_word(key, "version") ? &reader->version : NULL;
    return is_word(key, "formula") ? &formula->text
           : is_word(key, "unit")  ? &formula->unit
           : is_word(key, "role")  ? &formula->role
           : is_word(key, "roof")  ? &formula->roof
           : is_word(key, "peak")  ? &formula->peak
                                   : NULL;
}

static bool read_field(struct reader *reader, const char *key, char *value)
{
    const char **field = field_of(reader, key);
    if (!field)
        return fail(reader, "unknown key '%.200s'; %s", key,
                    reader->formula ? "a metric has formula, unit, help, role, roof and peak"
                                    : "above [events] there are version, help and absent");
    if (*field)
        return fail(reader, "'%s' is set twice", key);
    *field = without_comment(value, is_word(key, "help") || is_word(key, "absent"));
    if (field == &reader->version && strcmp(*field, "1") != 0)
        return fail(reader, "this pmtap reads groups of version 1, not '%.200s'", *field);
    if (reader->formula && field == &reader->formula->text)
        reader->formula->line = reader->line;
    if (reader->formula && field == &reader->formula->peak)
        reader->formula->peak_line = reader->line;
    if (reader->formula && field == &reader->formula->role &&
        formula_role_named(*field, strlen(*field)) == ROLE_NONE)
        return fail(reader,
                    "unknown role '%.200s'; there are work, traffic, partial-traffic, intensity, "
                    "compute-load, memory-load and load",
                    *field);
    return true;
}

static bool read_line(struct reader *reader, char *line)
{
    if (!*line || *line == '#' || *line == ';')
        return true;
    if (strlen(line) > VALUE_MAX)
        return fail(reader, "the line is longer than %d bytes", VALUE_MAX);
    if (*line == '[')
        return read_heading(reader, line);
    char *value = line;
    const char *key = trim(strsep(&value, "="));
    if (!value || !*key)
        return fail(reader, "expected NAME = VALUE or a [heading]");
    return reader->is_in_events ? read_event(reader, key, without_comment(value, false))
                                : read_field(reader, key, value);
}

static bool note_input(void *context, const char *name, size_t length, double *value)
{
    const struct reader *reader = context;
    int event = find_event(reader->group, name, length);
    *value = 1;
    if (event >= 0)
        reader->formula->needs |= UINT64_C(1) << event;
    else if (length != strlen(DURATION) || memcmp(name, DURATION, length) != 0)
        return fail(reader, "'%.*s' is neither under [events] nor '" DURATION "'", (int)length,
                    name);
    return true;
}

static bool check_arithmetic(struct reader *reader, const char *text)
{
    double unused_value;
    enum formula_result result =
        formula_evaluate(text, strlen(text), note_input, reader, &unused_value);
    if (result == FORMULA_MALFORMED)
        return fail(reader,
                    "cannot read the formula '%.200s'; it takes names, numbers such as 0.5 or 1e9, "
                    "+ - * /, parentheses, min(a, b) and max(a, b)",
                    text);
    return result != FORMULA_NO_INPUT;
}

static bool check_role(struct reader *reader, const struct group_formula *formula)
{
    enum formula_role role =
        formula->role ? formula_role_named(formula->role, strlen(formula->role)) : ROLE_NONE;
    bool is_rate = role == ROLE_WORK || role == ROLE_TRAFFIC || role == ROLE_PARTIAL_TRAFFIC;
    if (formula->roof && role == ROLE_NONE)
        return fail(reader, "[%.200s] has a roof, but no role", formula->title);
    if (!formula->roof && role == ROLE_INTENSITY)
        return fail(reader, "[%.200s] needs the roof of its work", formula->title);
    if (!formula->peak)
        return true;
    reader->line = formula->peak_line;
    return is_rate ? check_arithmetic(reader, formula->peak)
                   : fail(reader, "a peak goes with the role work, traffic or partial-traffic");
}

static bool check_formula(struct reader *reader, struct group_formula *formula)
{
    reader->formula = formula;
    reader->line = formula->line;
    if (!formula->text)
        return fail(reader, "[%.200s] has no formula", formula->title);
    return check_arithmetic(reader, formula->text) && check_role(reader, formula);
}

bool group_parse(struct group *group, size_t length)
{
    struct reader reader = {.group = group};
    group->help = group->absent = NULL;
    group->event_count = group->formula_count = 0;
    if (length > GROUP_FILE_MAX)
        return fail(&reader, "a group may have at most %d bytes", GROUP_FILE_MAX);
    if (memchr(group->text, '\0', length))
        return fail(&reader, "it has zero bytes, as UTF-16 does; save it as UTF-8");
    group->text[length] = '\0';
    char *rest = group->text;
    if (strncmp(rest, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        rest += strlen(BYTE_ORDER_MARK);
    for (char *space = rest; (space = strstr(space, NO_BREAK_SPACE)); *space = ' ')
        memmove(space, space + 1, strlen(space));
    while (*rest) {
        char *line = rest, *end = rest + strcspn(rest, "\r\n");
        rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end != '\0');
        *end = '\0';
        reader.line++;
        if (!read_line(&reader, trim(line)))
            return false;
    }
    reader.line = 0;
    if (group->absent && (group->event_count || !*group->absent))
        return fail(&reader, "'absent' takes a reason, and stands in the place of [events]");
    if (!group->event_count && !group->absent)
        return fail(&reader, "it names nothing under [events]");
    for (unsigned i = 0; i < group->formula_count; i++)
        if (!check_formula(&reader, &group->formulas[i]))
            return false;
    return true;
}
