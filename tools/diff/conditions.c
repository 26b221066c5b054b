#include "diff/conditions.h"

#include "analysis/warnings.h"
#include "reader/memory.h"
#include "report/command.h"
#include "report/figures.h"
#include "report/page.h"
#include "settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { LISTED_VALUES = 3, VALUE_WIDTH = 72 };

const char *const allowable_names[] = {
    [OBSTACLE_RANKS] = "ranks",         [OBSTACLE_THREADS] = "threads",
    [OBSTACLE_HOSTS] = "hosts",         [OBSTACLE_HARDWARE] = "hardware",
    [OBSTACLE_STEPS] = "steps",         [OBSTACLE_ARGUMENTS] = "arguments",
    [OBSTACLE_SETTINGS] = "settings",   [OBSTACLE_INCOMPLETE] = "incomplete",
    [OBSTACLE_LOSSES] = "losses",       [OBSTACLE_ADDED] = "added",
    [OBSTACLE_REMOVED] = "removed",     [OBSTACLE_ABSENT] = "absent",
    [OBSTACLE_ESTIMATED] = "estimated", [OBSTACLE_SPREAD] = "spread",
    [OBSTACLE_SAME_RUN] = NULL,
};

/* These change neither what is measured nor what it costs. The backends that opened are compared,
 * and so is what was lost for lack of room. */
static const char *const harmless_keys[] = {"output",      "run_id",    "arena_dir", "plugin_path",
                                            "strict",      "backends",  "max_names", "max_paths",
                                            "max_threads", "max_depth", "io_timeout"};

/* Those that change totals, and not only the timeline. */
static const enum pmtap_loss losses_of_totals[] = {PMTAP_LOSS_PATHS,
                                                   PMTAP_LOSS_DEPTH,
                                                   PMTAP_LOSS_NAMES,
                                                   PMTAP_LOSS_TALLIES,
                                                   PMTAP_LOSS_THREADS,
                                                   PMTAP_LOSS_THREAD_CALLS,
                                                   PMTAP_LOSS_VENDOR_RECORDS,
                                                   PMTAP_LOSS_VENDOR_GAPS,
                                                   PMTAP_LOSS_UNTIMED,
                                                   PMTAP_LOSS_MISPLACED_COUNTS,
                                                   PMTAP_LOSS_FOLDED_ACTIVITIES};

const char *obstacle_name(enum obstacle obstacle)
{
    return obstacle == OBSTACLE_SAME_RUN ? "same-run" : allowable_names[obstacle];
}

void conditions_add_mismatch(struct conditions *conditions, enum obstacle kind, const char *format,
                             ...)
{
    va_list arguments;
    va_start(arguments, format);
    *APPEND(conditions->mismatches, conditions->count) =
        (struct mismatch){kind, string_vformat(format, arguments)};
    va_end(arguments);
}

/* The value is printable. A run gives each subject at most once. */
static void add_fact(struct conditions *conditions, enum side side, enum obstacle kind,
                     struct text subject, const char *value)
{
    size_t known = conditions->subjects.count;
    uint32_t number = names_add(&conditions->subjects, subject);
    if (number > known)
        APPEND(conditions->facts, known)->kind = kind;
    names_add(&conditions->facts[number - 1].values[side], text_of(value));
    conditions->facts[number - 1].runs[side]++;
}

static void add_number(struct conditions *conditions, enum side side, enum obstacle kind,
                       const char *subject, uint64_t number)
{
    add_fact(conditions, side, kind, text_of(subject), figure_calls((double)number).text);
}

static bool remove_prefix(struct text *text, const char *prefix)
{
    size_t length = strlen(prefix);
    if (text->length < length || memcmp(text->bytes, prefix, length) != 0)
        return false;
    *text = (struct text){text->bytes + length, text->length - length};
    return true;
}

static bool is_harmless(struct text key)
{
    for (size_t i = 0; i < COUNT_OF(harmless_keys); i++)
        if (key.length == strlen(harmless_keys[i]) &&
            strncasecmp(key.bytes, harmless_keys[i], key.length) == 0)
            return true;
    return false;
}

static bool is_outside_sections(struct text key)
{
    for (const struct pmtap_key *known = pmtap_keys; known->section; known++)
        if (!*known->section && text_is(key, known->option.key))
            return true;
    return false;
}

/* A copy of a property's key, in which a setting is spelt as in a file. A variable or a flag is
 * recorded with '_' after its section, whose own name has none. */
static struct text usual_spelling(struct text property)
{
    struct text copy = text_copy(property), key = copy;
    if (!remove_prefix(&key, "config.") || memchr(key.bytes, '.', key.length) ||
        is_outside_sections(key))
        return copy;
    char *separator = memchr(key.bytes, '_', key.length);
    if (separator)
        *separator = '.';
    return copy;
}

/* From the last, which is the one that counts. A backend's version does not matter. */
static void add_settings(struct conditions *conditions, enum side side,
                         const struct profile *profile)
{
    struct names seen = {0};
    for (size_t i = profile->property_count; i-- > 0;) {
        struct text spelt = usual_spelling(profile->properties[i].key);
        size_t known = seen.count;
        struct text key = names_text(&seen, names_add(&seen, spelt)), rest = key;
        text_free(spelt);
        if (seen.count == known)
            continue;
        if (remove_prefix(&rest, "backend.") || remove_prefix(&rest, "hook.")) {
            add_fact(conditions, side, OBSTACLE_SETTINGS, key, "on");
        } else if (text_is(key, "clock") ||
                   (remove_prefix(&rest, "config.") && !is_harmless(rest))) {
            char *value = text_printable(profile->properties[i].value);
            add_fact(conditions, side, OBSTACLE_SETTINGS, rest, value);
            free(value);
        }
    }
    names_free(&seen);
}

/* Such as 64, 1e-3, 8x8, -n9 or --size=4G, but not run2, 2.log or 2026/out. */
static bool is_numeric(struct text word)
{
    const char *end = word.bytes + word.length, *at = memchr(word.bytes, '=', word.length);
    at = at ? at + 1 : word.bytes;
    if (end - at > 2 && at[0] == '-' && isalpha((uint8_t)at[1]))
        at += 2;
    while (at < end && (*at == '-' || *at == '+' || *at == '.'))
        at++;
    if (at == end || !isdigit((uint8_t)*at))
        return false;
    for (; at < end; at++)
        if (*at == '/' || (*at == '.' && at + 1 < end && isalpha((uint8_t)at[1])))
            return false;
    return true;
}

/* Numbers say how much work there is. Other words are mostly places, which differ between any two
 * checkouts, so they only warn. The program is left out, as two builds are what is compared. */
static void add_arguments(struct conditions *conditions, enum side side, struct text command)
{
    char *all = string_format("%s", ""), *numbers = string_format("%s", "");
    struct text option = text_of("");
    for (text_split(&command, '\0'); command.length;) {
        struct text word = text_split(&command, '\0');
        bool is_option = word.length && word.bytes[0] == '-', is_number = is_numeric(word);
        append_shell_word(&all, word);
        if (is_number && option.length && !is_option)
            append_shell_word(&numbers, option);
        if (is_number)
            append_shell_word(&numbers, word);
        option =
            is_option && !is_number && !memchr(word.bytes, '=', word.length) ? word : text_of("");
    }
    if (*numbers)
        add_fact(conditions, side, OBSTACLE_ARGUMENTS, text_of("numeric arguments"), numbers);
    if (*all)
        add_fact(conditions, side, OBSTACLE_NONE, text_of("arguments"), all);
    free(numbers);
    free(all);
}

void conditions_add_process(struct conditions *conditions, enum side side,
                            const struct survey *survey)
{
    add_settings(conditions, side, &survey->profile);
    add_arguments(conditions, side, survey->recording->command);
}

static int by_text(const void *a, const void *b)
{
    return text_order(*(const struct text *)a, *(const struct text *)b);
}

/* The order of the members does not matter. */
static void add_set(struct conditions *conditions, enum side side, enum obstacle kind,
                    const char *subject, const struct names *set)
{
    struct text *members = allocate(set->count, sizeof *members);
    for (size_t i = 0; i < set->count; i++)
        members[i] = set->texts[i];
    array_sort(members, set->count, sizeof *members, by_text);
    char *list = NULL;
    for (size_t i = 0; i < set->count; i++) {
        char *member = text_printable(members[i]);
        string_append(&list, "%s%s", i ? " and " : "", member);
        free(member);
    }
    if (list)
        add_fact(conditions, side, kind, text_of(subject), list);
    free(list);
    free(members);
}

static void add_hardware(struct conditions *conditions, enum side side, const struct survey *survey)
{
    struct names cpus = {0}, devices = {0};
    const struct machines *machines = &survey->placement.machines;
    for (size_t i = 0; i < machines->count; i++)
        if (machines->items[i].model.length)
            names_add(&cpus, machines->items[i].model);
    for (size_t i = 0; i < survey->fleet.count; i++) {
        const struct fleet_device *shared = &survey->fleet.devices[i];
        if (shared->device.model && fleet_is_in_use(&survey->fleet, shared))
            names_add(&devices, names_text(&survey->dictionary.names, shared->device.model));
    }
    add_set(conditions, side, OBSTACLE_HARDWARE, "CPU model", &cpus);
    add_set(conditions, side, OBSTACLE_HARDWARE, "device model", &devices);
    names_free(&cpus);
    names_free(&devices);
    if (survey->fleet.loaded)
        add_number(conditions, side, OBSTACLE_HARDWARE, "devices in use", survey->fleet.loaded);
}

/* A shell leaves by exec or _exit, and so is always recovered. Beside a program that ended cleanly,
 * it is enough that both sides have as many. */
static void check_endings(struct conditions *conditions, enum side side,
                          const struct survey *survey, const char *label)
{
    bool has_finished = survey->ended[ENDED_CLEAN] >= larger(survey->ranks, 1);
    for (enum ended ended = ENDED_RECOVERED; ended < ENDED_KINDS; ended++) {
        if (!survey->ended[ended])
            continue;
        if (ended == ENDED_RECOVERED && has_finished)
            add_number(conditions, side, OBSTACLE_INCOMPLETE, "recovered processes",
                       survey->ended[ended]);
        else
            conditions_add_mismatch(conditions, OBSTACLE_INCOMPLETE,
                                    "%s has not ended cleanly (%s: %u of %s)", label,
                                    ended_name(ended), survey->ended[ended],
                                    figure_counted(survey->processes, "process", "processes").text);
    }
}

static void check_wholeness(struct conditions *conditions, const struct survey *survey,
                            const char *label)
{
    const struct run *run = survey->run;
    if (run->ranks < run->size)
        conditions_add_mismatch(conditions, OBSTACLE_INCOMPLETE, "%s has only %u of its %u ranks",
                                label, run->ranks, run->size);
    if (survey->processes < run->count)
        conditions_add_mismatch(conditions, OBSTACLE_INCOMPLETE,
                                "%s has recordings that could not be read", label);
    if (survey->repeated_ranks || run->is_guessed)
        conditions_add_mismatch(conditions, OBSTACLE_RANKS,
                                "%s may hold ranks of several runs; give each run its own run_id",
                                label);
    char *lost = survey->unknown_losses ? string_format("%s", "unknown") : NULL;
    for (size_t i = 0; i < COUNT_OF(losses_of_totals); i++)
        if (survey->losses[losses_of_totals[i]])
            string_append(&lost, "%s%s", lost ? ", " : "", loss_name(losses_of_totals[i]));
    if (lost)
        conditions_add_mismatch(conditions, OBSTACLE_LOSSES,
                                "%s has totals that were folded or lost (%s)", label, lost);
    free(lost);
}

static void check_identity(struct conditions *conditions, enum side side, const struct run *run,
                           const char *label)
{
    for (size_t i = 0; i < run->count; i++) {
        struct text id = {(const char *)run->recordings[i]->process.recording,
                          PMTAP_RECORDING_ID_SIZE};
        if (side == SIDE_A) {
            names_add(&conditions->recordings_of_a, id);
        } else if (names_find(&conditions->recordings_of_a, id)) {
            conditions_add_mismatch(conditions, OBSTACLE_SAME_RUN, "%s has the recordings of A",
                                    label);
            return;
        }
    }
}

void conditions_add_run(struct conditions *conditions, enum side side, const struct survey *survey,
                        const char *label)
{
    const struct run *run = survey->run;
    conditions->runs[side]++;
    if (run->ranks)
        add_number(conditions, side, OBSTACLE_RANKS, "ranks", larger(run->size, run->ranks));
    if (survey->members > survey->ranks)
        add_number(conditions, side, OBSTACLE_RANKS, "processes without a rank",
                   survey->members - survey->ranks);
    add_number(conditions, side, OBSTACLE_THREADS, "threads", larger(survey->most_threads, 1));
    add_number(conditions, side, OBSTACLE_HOSTS, "hosts", survey->hosts.count);
    if (survey->steps.count)
        add_number(conditions, side, OBSTACLE_STEPS, "steps", survey->steps.count);
    for (size_t i = 0; i < survey->hosts.count; i++)
        names_add(&conditions->hosts[side], survey->hosts.texts[i]);
    /* A program that gives up and calls exit ends cleanly, and looks fast. */
    add_set(conditions, side, OBSTACLE_INCOMPLETE, "unfinished regions", &survey->unfinished.names);
    add_hardware(conditions, side, survey);
    check_endings(conditions, side, survey, label);
    check_wholeness(conditions, survey, label);
    check_identity(conditions, side, run, label);
}

static bool is_shared(const struct conditions *conditions, const struct fact *fact)
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (fact->runs[side] < conditions->runs[side] || fact->values[side].count != 1)
            return false;
    return text_equal(*fact->values[SIDE_A].texts, *fact->values[SIDE_B].texts);
}

static char *values_listed(const struct names *values, bool is_lacking)
{
    char *list = NULL;
    for (size_t i = 0; i < values->count && i <= LISTED_VALUES; i++) {
        char *value = shortened(i < LISTED_VALUES ? values->texts[i].bytes : "others", VALUE_WIDTH);
        string_append(&list, "%s%s", i ? " or " : "", value);
        free(value);
    }
    if (is_lacking)
        string_append(&list, "%snone", list ? " or " : "");
    return list;
}

/* Only a warning, because a batch system or CI picks another host each time. */
static void warn_of_hosts(const struct conditions *conditions, struct lines *warnings)
{
    const struct names *hosts = conditions->hosts;
    for (size_t i = 0; i < hosts[SIDE_B].count; i++) {
        if (names_find(&hosts[SIDE_A], hosts[SIDE_B].texts[i]))
            continue;
        lines_add(warnings, "B ran on %s, and A did not; hosts may differ in speed",
                  mention(hosts[SIDE_B].texts[i]).text);
        return;
    }
}

void conditions_settle(struct conditions *conditions, struct lines *warnings)
{
    for (size_t i = 0; i < conditions->subjects.count; i++) {
        const struct fact *fact = &conditions->facts[i];
        if (is_shared(conditions, fact))
            continue;
        char *values[SIDES];
        for (enum side side = SIDE_A; side < SIDES; side++)
            values[side] =
                values_listed(&fact->values[side], fact->runs[side] < conditions->runs[side]);
        char *line =
            string_format("%s: %s in A, %s in B", mention(conditions->subjects.texts[i]).text,
                          values[SIDE_A], values[SIDE_B]);
        if (fact->kind == OBSTACLE_NONE)
            lines_add(warnings, "other %s", line);
        else
            conditions_add_mismatch(conditions, fact->kind, "%s", line);
        free(line);
        free(values[SIDE_A]);
        free(values[SIDE_B]);
    }
    warn_of_hosts(conditions, warnings);
}

void conditions_free(struct conditions *conditions)
{
    for (size_t i = 0; i < conditions->count; i++)
        free(conditions->mismatches[i].text);
    free(conditions->mismatches);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        for (size_t i = 0; i < conditions->subjects.count; i++)
            names_free(&conditions->facts[i].values[side]);
        names_free(&conditions->hosts[side]);
    }
    free(conditions->facts);
    names_free(&conditions->subjects);
    names_free(&conditions->recordings_of_a);
}
