#include "report/footnotes.h"

#include "analysis/regions/formulas.h"
#include "reader/memory.h"
#include "report/metrics.h"

#include <stdlib.h>
#include <string.h>

enum { PARAGRAPH_LINES = 2, MOST_NAMED_OF_GROUP = 3 };

/* Metrics that were not measured. */
struct absences {
    struct absence {
        struct text name, reason;
        uint32_t group; /* that stands for it, in the run's names; or 0 */
    } * items;
    size_t count;
    struct names pairs, reasons;
};

static void add_absence(struct absences *absences, struct absence absence)
{
    if (names_add_joined(&absences->pairs, absence.name, '\0', absence.reason) <= absences->count)
        return;
    names_add(&absences->reasons, absence.reason);
    *APPEND(absences->items, absences->count) = absence;
}

static struct absences absences_of(const struct survey *survey, bool shows_all)
{
    const struct dictionary *dictionary = &survey->dictionary;
    struct absences absences = {0};
    for (uint32_t i = 0; i < dictionary->metric_count; i++) {
        const struct metric *metric = &dictionary->metrics[i];
        if (!metric->is_count && !metric->was_counted && !metric->is_of_device)
            add_absence(&absences,
                        (struct absence){metric_name(dictionary, i),
                                         names_text(&dictionary->names, metric->reason), 0});
    }
    for (size_t i = 0; i < survey->fleet.count; i++) {
        const struct device *device = &survey->fleet.devices[i].device;
        for (size_t n = 0; n < device->sensor_count; n++) {
            const struct sensor *sensor = &device->sensors[n];
            if (sensor->reading.standing == ABSENT)
                add_absence(
                    &absences,
                    (struct absence){names_text(&dictionary->names, sensor->name),
                                     sensor->reading.reason,
                                     shows_all ? 0 : source_group(dictionary, sensor->source)});
        }
    }
    return absences;
}

/* The metrics that are absent for one reason. Many of one group go by its name. */
static char *absent_for(struct text reason, const struct absences *absences,
                        const struct names *names)
{
    const struct absence *end = absences->items + absences->count;
    struct map sizes = {0}, named = {0};
    for (const struct absence *each = absences->items; each < end; each++)
        if (each->group && text_equal(each->reason, reason))
            map_set(&sizes, each->group, map_get(&sizes, each->group) + 1);
    char *list = NULL;
    for (const struct absence *each = absences->items; each < end; each++) {
        if (!text_equal(each->reason, reason) || map_get(&named, each->group))
            continue;
        uint32_t size = map_get(&sizes, each->group);
        if (size > MOST_NAMED_OF_GROUP) {
            string_append(&list, "%s%u counters of %s", list ? ", " : "", size,
                          mention(names_text(names, each->group)).text);
            map_set(&named, each->group, 1);
        } else {
            string_append(&list, "%s%s", list ? ", " : "", mention(each->name).text);
        }
    }
    map_free(&sizes);
    map_free(&named);
    return list;
}

/* Whether a process's message gives one of those metrics and reasons again. */
static bool repeats(const struct absences *absences, const char *remark)
{
    for (size_t i = 0; i < absences->pairs.count; i++) {
        const char *name = absences->pairs.texts[i].bytes, *reason = name + strlen(name) + 1;
        if (*reason && strstr(remark, reason) && strstr(remark, name))
            return true;
    }
    return false;
}

static void write_absences_and_remarks(const struct page *page, const struct survey *survey)
{
    struct absences absences = absences_of(survey, page->shows_all);
    for (size_t i = 0; i < absences.reasons.count; i++) {
        char *list = absent_for(absences.reasons.texts[i], &absences, &survey->dictionary.names);
        char *reason = text_printable(absences.reasons.texts[i]);
        page_say(page, 2, "Not measured: %s (%s).", list,
                 *reason ? reason : "its backend gave no reason");
        free(reason);
        free(list);
    }
    for (size_t i = 0; i < survey->remarks.count; i++)
        if (!repeats(&absences, survey->remarks.items[i]))
            page_say(page, 2, "Note: %s", survey->remarks.items[i]);
    free(absences.items);
    names_free(&absences.pairs);
    names_free(&absences.reasons);
}

enum note_kind { MEANING, MARK, HINT, NOTE_KINDS };

static enum note_kind kind_of(const char *note)
{
    if (!strncmp(note, "--", 2))
        return HINT;
    return !strncmp(note, "~ ", 2) || !strncmp(note, "- ", 2) ? MARK : MEANING;
}

/* A few notes share a paragraph. More get a line each, and like ones stand together. */
static void write_notes(const struct page *page, const struct names *notes)
{
    char *all = NULL;
    for (size_t i = 0; i < notes->count; i++)
        string_append(&all, "%s%s", i ? "  " : "", notes->texts[i].bytes);
    bool is_long = all && width_of(text_of(all)) > PARAGRAPH_LINES * page->width;
    if (all && !is_long)
        page_say(page, 2, "%s", all);
    free(all);
    for (enum note_kind kind = MEANING; is_long && kind < NOTE_KINDS; kind++)
        for (size_t i = 0; i < notes->count; i++)
            if (kind_of(notes->texts[i].bytes) == kind)
                page_say(page, 2, "%s", notes->texts[i].bytes);
}

void write_footnotes(const struct page *page, const struct survey *survey, struct names *notes)
{
    struct reading unattributed = survey->fleet.unattributed_energy;
    if (survey->fleet.has_windows)
        names_add(
            notes,
            text_of("Kernels, copies and the energy of regions cover only the active windows."));
    if (unattributed.value > 0)
        add_note(notes, string_format("~%s in all could not be attributed to regions: %s.",
                                      figure_quantity(unattributed.value, text_of("J")).text,
                                      unattributed.reason.bytes));
    putc('\n', page->out);
    write_notes(page, notes);
    write_absences_and_remarks(page, survey);
}
