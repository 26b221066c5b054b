#include "analysis/warnings.h"

#include "analysis/placement/placement_words.h"

#include <inttypes.h>
#include <stdlib.h>

#define LISTED_NAMES 5
#define LISTED_NAME_BYTES 32
#define LISTED_GAPS 8

#define BUFFER_CURE "raise buffer_size, or set when_full = wait"
#define OUTPUT_CURE "raise max_file_size, or free disk space"

static const struct {
    const char *name, *what, *cure;
} losses[PMTAP_LOSS_KINDS] = {
    [PMTAP_LOSS_BUFFER_REGIONS] = {"buffer_regions",
                                   "regions dropped from the timeline by a full buffer",
                                   "totals are exact; " BUFFER_CURE},
    [PMTAP_LOSS_BUFFER_RECORDS] = {"buffer_records",
                                   "other records dropped from the timeline by a full buffer",
                                   BUFFER_CURE},
    [PMTAP_LOSS_OUTPUT_REGIONS] = {"output_regions",
                                   "regions of the timeline that could not be written",
                                   "totals are exact; " OUTPUT_CURE},
    [PMTAP_LOSS_OUTPUT_RECORDS] = {"output_records",
                                   "other records of the timeline that could not be written",
                                   OUTPUT_CURE},
    [PMTAP_LOSS_FOLDED_REGIONS] = {"folded_regions",
                                   "regions left off the timeline for being inside (other)",
                                   "raise max_paths or max_depth"},
    [PMTAP_LOSS_SHORT_REGIONS] = {"short_regions", "regions left off the timeline for being short",
                                  "totals are exact; lower timeline_min_duration"},
    [PMTAP_LOSS_PATHS] = {"paths", "calls folded into (other) for lack of call paths",
                          "raise max_paths"},
    [PMTAP_LOSS_DEPTH] = {"depth", "calls folded into (other) for being nested too deeply",
                          "raise max_depth"},
    [PMTAP_LOSS_NAMES] = {"names", "uses of names that were folded into (other)",
                          "raise max_names"},
    [PMTAP_LOSS_LONG_NAMES] = {"long_names", "uses of names or texts that were cut at 4096 bytes",
                               "shorten them"},
    [PMTAP_LOSS_TALLIES] = {"tallies", "counts, gauges, spans or samples missing from the totals",
                            "raise max_paths"},
    [PMTAP_LOSS_THREADS] = {"threads", "threads that were not recorded", "raise max_threads"},
    [PMTAP_LOSS_THREAD_CALLS] = {"thread_calls", "calls on threads that were not recorded",
                                 "raise max_threads"},
    [PMTAP_LOSS_REENTERED] = {"reentered", "calls from a signal handler that interrupted pmtap",
                              "they were ignored"},
    [PMTAP_LOSS_BAD_ARGUMENTS] = {"bad_arguments",
                                  "calls with a null name, an invalid handle or a value that is "
                                  "not finite",
                                  "they were ignored"},
    [PMTAP_LOSS_STALLS] = {"stalls", "waits for buffer space", "raise buffer_size"},
    [PMTAP_LOSS_STALL_TICKS] = {"stall_ns", NULL, NULL},
    [PMTAP_LOSS_VENDOR_RECORDS] = {"vendor_records", "records that a vendor's library lost",
                                   "totals lack them too"},
    [PMTAP_LOSS_VENDOR_GAPS] = {"vendor_gaps", "losses of unknown size in a vendor's library",
                                "totals lack them too"},
    [PMTAP_LOSS_UNTIMED] = {"untimed", "activities without a valid time",
                            "their time is missing from the totals"},
    [PMTAP_LOSS_MISPLACED_COUNTS] = {"misplaced_counts",
                                     "counts that were summed outside their region for lack of "
                                     "paths",
                                     "they are in the process's sum; raise max_paths"},
    [PMTAP_LOSS_FOLDED_TAGS] = {"folded_tags", "tags of calls that were folded into (other)",
                                "raise max_paths or max_depth"},
    [PMTAP_LOSS_FOLDED_ACTIVITIES] = {"folded_activities",
                                      "activities summed as (other), outside their region",
                                      "raise max_paths"},
    [PMTAP_LOSS_UNSHOWN_CALLS] = {"unshown_calls", NULL, NULL},
};

const char *loss_name(enum pmtap_loss kind)
{
    return losses[kind].name;
}

static void warn_of_losses(struct survey *survey)
{
    for (size_t kind = 0; kind < PMTAP_LOSS_KINDS; kind++) {
        if (!survey->losses[kind] || !losses[kind].what)
            continue;
        char *line = string_format("%s: %" PRIu64, losses[kind].what, survey->losses[kind]);
        if (kind == PMTAP_LOSS_STALLS)
            string_append(&line, ", taking %.3g s",
                          (double)survey->losses[PMTAP_LOSS_STALL_TICKS] / 1e9);
        lines_add(&survey->warnings, "%s (%s)", line, losses[kind].cure);
        free(line);
    }
    if (survey->unknown_losses)
        lines_add(&survey->warnings, "losses that only a newer pmtap can explain: %" PRIu64,
                  survey->unknown_losses);
}

static void warn_of_census(struct survey *survey, const struct census *census, const char *what)
{
    uint64_t total = 0;
    char *list = NULL;
    for (size_t i = 0; i < census->names.count; i++) {
        total = capped_sum(total, census->counts[i]);
        if (i >= LISTED_NAMES)
            continue;
        char *name = text_printable(census->names.texts[i]);
        size_t shown = text_start(text_of(name), LISTED_NAME_BYTES).length;
        string_append(&list, "%s'%.*s%s' %" PRIu64, i ? ", " : "", (int)shown, name,
                      name[shown] ? "..." : "", census->counts[i]);
        free(name);
    }
    if (census->names.count > LISTED_NAMES)
        string_append(&list, ", and %zu more names", census->names.count - LISTED_NAMES);
    if (list)
        lines_add(&survey->warnings, "%s: %" PRIu64 " (%s)", what, total, list);
    free(list);
}

static void warn_of_misuse(struct survey *survey)
{
    struct census stray_ends = {0}, open_spans = {0};
    for (size_t i = 0; i < survey->series.count; i++) {
        const struct series *series = &survey->series.items[i];
        struct text name = names_text(&survey->dictionary.names, series->name);
        if (series->kind == PMTAP_NODE_STRAY_END)
            census_add(&stray_ends, name, series->count);
        else if (series->begun > series->count && !survey->ended[ENDED_RUNNING])
            census_add(&open_spans, name, series->begun - series->count);
    }
    warn_of_census(survey, &stray_ends, "stray ends, which named no open region and were ignored");
    warn_of_census(survey, &survey->unfinished,
                   "unfinished regions, closed by an outer end or at the last known time");
    warn_of_census(survey, &open_spans, "spans that never ended, and have no time");
    census_free(&stray_ends);
    census_free(&open_spans);
}

static void append_range(char **list, int64_t first, int64_t last)
{
    string_append(list, "%s%" PRId64, *list ? "," : "", first);
    if (last > first)
        string_append(list, "-%" PRId64, last);
}

char *members_listed(const struct member *members, size_t count)
{
    char *list = NULL;
    for (size_t first = 0, last; first < count; first = last + 1) {
        last = first;
        if (members[first].rank == NO_RANK) {
            string_append(&list, "%spid %u", list ? ", " : "", members[first].pid);
            continue;
        }
        while (last + 1 < count && members[last + 1].rank == (int64_t)members[last].rank + 1)
            last++;
        append_range(&list, members[first].rank, members[last].rank);
    }
    return list ? list : string_format("%s", "");
}

/* Only for a whole run: the ranks that a selection leaves out are not missing. */
static void warn_of_missing_ranks(struct survey *survey)
{
    const struct run *run = survey->run;
    if (run->is_narrowed || run->ranks >= run->size)
        return;
    char *list = NULL;
    int64_t expected = 0;
    for (size_t i = 0, gaps = 0; i <= run->count && expected < run->size; i++) {
        int64_t rank = i < run->count ? run->recordings[i]->rank : NO_RANK;
        if (rank == NO_RANK || rank > run->size)
            rank = run->size;
        if (rank > expected && ++gaps <= LISTED_GAPS)
            append_range(&list, expected, rank - 1);
        else if (rank > expected && gaps == LISTED_GAPS + 1)
            string_append(&list, ",...");
        expected = rank + 1;
    }
    lines_add(&survey->warnings, "only %u of %u ranks have a recording; missing: %s", run->ranks,
              run->size, list ? list : "");
    free(list);
}

static void warn_of_unfinished_work(struct survey *survey)
{
    const struct fleet *fleet = &survey->fleet;
    if (!fleet->unfinished)
        return;
    char *line = string_format("the last device work may be missing from processes that have not "
                               "ended cleanly: %u",
                               fleet->unfinished);
    if (fleet->lost_launches)
        string_append(&line, " (launch calls without an activity: at least %" PRIu64 ")",
                      fleet->lost_launches);
    lines_add(&survey->warnings, "%s", line);
    free(line);
}

void survey_add_warnings(struct survey *survey)
{
    warn_of_missing_ranks(survey);
    if (survey->run->is_guessed)
        lines_add(&survey->warnings, "these ranks have no run id, and may belong to different runs "
                                     "(give each run its own run_id)");
    if (survey->repeated_ranks)
        lines_add(&survey->warnings,
                  "processes that repeat a rank of this run, and are added to that rank: %u "
                  "(give each run its own run_id)",
                  survey->repeated_ranks);
    if (survey->ended[ENDED_TRUNCATED])
        lines_add(&survey->warnings,
                  "incomplete recordings: %u of %u (their totals are those of the last flush that "
                  "is intact)",
                  survey->ended[ENDED_TRUNCATED], survey->processes);
    warn_of_unfinished_work(survey);
    warn_of_losses(survey);
    warn_of_misuse(survey);
    placement_warn(&survey->placement, &survey->warnings);
    char *note = uncounted_note(&survey->uncounted, survey->processes);
    if (note)
        lines_add(&survey->remarks, "%s", note);
    free(note);
    for (size_t i = 0; i < survey->messages.names.count; i++) {
        const char *message = survey->messages.names.texts[i].bytes;
        if (survey->processes > 1)
            lines_add(&survey->remarks, "%s (%" PRIu64 " of %u processes)", message,
                      survey->messages.counts[i], survey->processes);
        else
            lines_add(&survey->remarks, "%s", message);
    }
}
