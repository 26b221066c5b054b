#include "sysfs.h"

#include "sysfs_files.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { CONFIG_WORDS = 3, WORD_BITS = 64, PATH_BYTES = SYSFS_NAME_BYTES + 32 };

static const char digits[] = "0123456789";

/* The encoding of one name for one PMU. */
struct encoder {
    struct sysfs_event event;
    int directory;
    char *problem;
};

struct term {
    char key[SYSFS_NAME_BYTES];
    const char *value; /* not terminated; null for a bare word */
    int value_length;
};

__attribute__((format(printf, 2, 3))) static bool complain(char *problem, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, SYSFS_PROBLEM_BYTES, format, arguments);
    va_end(arguments);
    return false;
}

static int read_entry(int directory, const char *folder, const char *key, const char *suffix,
                      char *text, size_t size)
{
    char path[PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s%s", folder, key, suffix);
    return pmtap_cpu_read_text(directory, path, text, size);
}

/* Fields ----------------------------------------------------------------------------------- */

/* Returns the index of the config word whose name `text` starts with, and moves on; or -1. */
static int take_config_word(const char **text)
{
    if (strncmp(*text, "config", strlen("config")) != 0)
        return -1;
    *text += strlen("config");
    return **text > '0' && **text < '0' + CONFIG_WORDS ? *(*text)++ - '0' : 0;
}

/* A format such as "config:0-7,32-35" takes the value's bits from the lowest up. */
static bool set_field(struct encoder *encoder, const struct term *term, const char *format,
                      uint64_t value)
{
    unsigned width = 0;
    int word = -1;
    for (const char *rest = format; *rest || !width;) {
        uint64_t first = 0, last = 0;
        if (*rest == 'c') {
            word = take_config_word(&rest);
            word = *rest == ':' ? word : -1;
            rest += word >= 0;
        }
        if (word < 0 || !pmtap_cpu_take_range(&rest, &first, &last) || last >= WORD_BITS)
            return complain(encoder->problem, "pmtap cannot set '%s', which PMU %s puts in '%s'",
                            term->key, encoder->event.pmu, format);
        uint64_t *config = &encoder->event.config[word];
        for (uint64_t bit = first; bit <= last; bit++, width++, value >>= 1)
            *config = (*config & ~(UINT64_C(1) << bit)) | (value & 1) << bit;
    }
    return !value ||
           complain(encoder->problem, "%.*s is too wide for '%s', which has %u bit%s on PMU %s",
                    term->value_length, term->value, term->key, width, width == 1 ? "" : "s",
                    encoder->event.pmu);
}

static bool parse_value(struct encoder *encoder, const struct term *term, uint64_t *value)
{
    const char *rest = term->value;
    *value = 1;
    if (!rest || (pmtap_cpu_take_number(&rest, value) && rest == term->value + term->value_length))
        return true;
    return complain(encoder->problem, "'%s' takes a number of at most 64 bits, not '%.*s'",
                    term->key, term->value_length, term->value);
}

static bool complain_of_unknown(struct encoder *encoder, const struct term *term)
{
    char known[SYSFS_PROBLEM_BYTES] = "";
    struct listing formats = {.directory = pmtap_cpu_open_below(encoder->directory, "format")};
    size_t used = 0;
    for (const char *name; used < sizeof known && (name = listing_next(&formats));)
        used += (size_t)snprintf(known + used, sizeof known - used, "%s, ", name);
    small_file_close(formats.directory);
    return complain(encoder->problem, "PMU %s has no %s '%s'; its terms are %sconfig",
                    encoder->event.pmu, term->value ? "term" : "event or term", term->key, known);
}

/* Returns null if the term is no field of this PMU. */
static const char *find_format(const struct encoder *encoder, const struct term *term,
                               char text[SYSFS_NAME_BYTES])
{
    static const char *const whole[CONFIG_WORDS] = {"config:0-63", "config1:0-63", "config2:0-63"};
    const char *rest = term->key;
    const int word = take_config_word(&rest);
    if (word >= 0 && !*rest)
        return whole[word];
    return read_entry(encoder->directory, "format", term->key, "", text, SYSFS_NAME_BYTES) ? NULL
                                                                                           : text;
}

static bool apply_field(struct encoder *encoder, const struct term *term)
{
    char text[SYSFS_NAME_BYTES];
    const char *format = find_format(encoder, term, text);
    uint64_t value;
    if (!format)
        return complain_of_unknown(encoder, term);
    return parse_value(encoder, term, &value) && set_field(encoder, term, format, value);
}

/* Terms ------------------------------------------------------------------------------------ */

static bool is_at_end(const char *terms)
{
    return !*terms || *terms == '/';
}

static bool take_term(const char **terms, struct term *term, char *problem)
{
    const char *text = *terms + strspn(*terms, " ");
    const size_t key_length = strcspn(text, "=,/ "), length = strcspn(text, ",/ ");
    const char *end = text + length + strspn(text + length, " ");
    *term = (struct term){.value = key_length < length ? text + key_length + 1 : NULL,
                          .value_length = (int)(length - key_length) - 1};
    if (!key_length || key_length >= sizeof term->key || text[0] == '.' ||
        (*end != ',' && !is_at_end(end)))
        return complain(problem, "expected TERM or TERM=NUMBER, not '%.*s'",
                        (int)strcspn(text, ",/"), text);
    memcpy(term->key, text, key_length);
    *terms = end + (*end == ',');
    return true;
}

static bool has_term(const char *terms, const char *key)
{
    char ignored[SYSFS_PROBLEM_BYTES];
    for (struct term term; !is_at_end(terms) && take_term(&terms, &term, ignored);)
        if (strcmp(term.key, key) == 0)
            return true;
    return false;
}

/* Aliases ---------------------------------------------------------------------------------- */

static bool read_alias(int directory, const struct term *term, char text[SYSFS_TEXT_BYTES])
{
    return !term->value && !pmtap_cpu_is_alias_note(term->key) &&
           read_entry(directory, "events", term->key, "", text, SYSFS_TEXT_BYTES) == 0;
}

static bool apply_scale(struct encoder *encoder, const char *alias)
{
    struct sysfs_event *event = &encoder->event;
    char text[SYSFS_NAME_BYTES];
    read_entry(encoder->directory, "events", alias, ".unit", event->unit, sizeof event->unit);
    return read_entry(encoder->directory, "events", alias, ".scale", text, sizeof text) == ENOENT ||
           pmtap_cpu_parse_scale(text, &event->scale) ||
           complain(encoder->problem,
                    "PMU %s gives '%s' the scale '%s', which is no positive number", event->pmu,
                    alias, text);
}

/* An alias leaves it to the user to fill in a term whose value is "?". */
static bool apply_alias(struct encoder *encoder, const char *alias, const char *definition,
                        const char *users_terms)
{
    for (struct term term; !is_at_end(definition);) {
        if (!take_term(&definition, &term, encoder->problem))
            return false;
        if (term.value && *term.value == '?') {
            if (!has_term(users_terms, term.key))
                return complain(encoder->problem, "'%s' needs a value for '%s'", alias, term.key);
        } else if (strcmp(term.key, "period") != 0 && !apply_field(encoder, &term)) {
            return false;
        }
    }
    return apply_scale(encoder, alias);
}

/* The alias goes first, wherever it stands, so that the other terms override it. */
static bool apply_terms(struct encoder *encoder, const char *terms)
{
    char definition[SYSFS_TEXT_BYTES];
    struct term term, alias = {.key = ""};
    for (const char *rest = terms; !is_at_end(rest);) {
        if (!take_term(&rest, &term, encoder->problem))
            return false;
        if (!read_alias(encoder->directory, &term, definition))
            continue;
        if (*alias.key)
            return complain(encoder->problem, "'%s' and '%s' are two events; name each by itself",
                            alias.key, term.key);
        alias = term;
        if (!apply_alias(encoder, alias.key, definition, terms))
            return false;
    }
    for (const char *rest = terms; !is_at_end(rest) && take_term(&rest, &term, encoder->problem);)
        if ((term.value || strcmp(term.key, alias.key) != 0) && !apply_field(encoder, &term))
            return false;
    return true;
}

/* PMUs ------------------------------------------------------------------------------------- */

/* `pattern` ends at a slash. */
static bool is_instance(const char *pattern, const char *pmu)
{
    for (; *pattern != '/'; pattern++) {
        const size_t length = *pattern == '*' ? strspn(pmu, digits) : *pattern == *pmu;
        if (!length)
            return false;
        pmu += length;
    }
    return pmtap_cpu_instance_suffix(pmu) == pmu;
}

static int visit_pmu(int devices, const char *pmu, const char *name, sysfs_visitor visit,
                     void *context, char *problem)
{
    struct encoder encoder = {.event = {.scale = 1, .modifiers = strrchr(name, '/') + 1},
                              .directory = pmtap_cpu_open_below(devices, pmu),
                              .problem = problem};
    char cpumask[2];
    uint64_t type = 0;
    int status = PMTAP_E_ABSENT;
    if (pmtap_cpu_read_number(encoder.directory, "type", &type) == 0) {
        snprintf(encoder.event.pmu, sizeof encoder.event.pmu, "%s", pmu);
        encoder.event.type = (uint32_t)type;
        encoder.event.is_uncore =
            pmtap_cpu_read_text(encoder.directory, "cpumask", cpumask, sizeof cpumask) != ENOENT &&
            pmtap_cpu_read_text(encoder.directory, "cpus", cpumask, sizeof cpumask) == ENOENT;
        status = apply_terms(&encoder, strchr(name, '/') + 1) ? PMTAP_OK : PMTAP_E_CONFIG;
    }
    small_file_close(encoder.directory);
    if (status == PMTAP_OK)
        visit(context, &encoder.event);
    return status;
}

static bool split_off_pmu(const char *name, char pmu[SYSFS_NAME_BYTES], char *problem)
{
    const char *first = strchr(name, '/'), *second = first ? strchr(first + 1, '/') : NULL;
    if (!second || first == name || name[0] == '.' || second == first + 1 ||
        strchr(second + 1, '/') || first - name >= SYSFS_NAME_BYTES)
        return complain(problem, "expected PMU/EVENT/ or PMU/TERM=NUMBER,.../");
    snprintf(pmu, SYSFS_NAME_BYTES, "%.*s", (int)(first - name), name);
    return true;
}

int pmtap_cpu_each_sysfs_event(const pmtap_host *host, const char *name, sysfs_visitor visit,
                               void *context, char problem[SYSFS_PROBLEM_BYTES])
{
    char pmu[SYSFS_NAME_BYTES];
    if (!split_off_pmu(name, pmu, problem))
        return PMTAP_E_CONFIG;
    struct listing devices = {.directory = pmtap_cpu_open_sysfs(host, PMU_DIRECTORY)};
    int status = visit_pmu(devices.directory, pmu, name, visit, context, problem);
    const bool is_family = status == PMTAP_E_ABSENT;
    for (const char *other;
         is_family && status != PMTAP_E_CONFIG && (other = listing_next(&devices));) {
        const int result = is_instance(name, other)
                               ? visit_pmu(devices.directory, other, name, visit, context, problem)
                               : PMTAP_E_ABSENT;
        status = result == PMTAP_E_ABSENT ? status : result;
    }
    small_file_close(devices.directory);
    if (status == PMTAP_E_ABSENT)
        complain(problem, "this machine has no PMU named '%s'", pmu);
    return status;
}

static void keep_first(void *context, const struct sysfs_event *event)
{
    struct sysfs_event *first = context;
    if (!*first->pmu)
        *first = *event;
}

int pmtap_cpu_encode_sysfs(const pmtap_host *host, const char *name, struct sysfs_event *event,
                           char problem[SYSFS_PROBLEM_BYTES])
{
    *event = (struct sysfs_event){0};
    return pmtap_cpu_each_sysfs_event(host, name, keep_first, event, problem);
}

size_t pmtap_cpu_event_length(const char *text, const char *ends)
{
    const size_t length = strcspn(text, ends);
    const char *first = memchr(text, '/', length), *second = first ? strchr(first + 1, '/') : NULL;
    return second ? (size_t)(second - text) + strcspn(second, ends) : length;
}
