#include "replay/prediction.h"

#include "replay/links.h"
#include "report/figures.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *why_nothing_to_replay(const struct messages *messages, const struct lanes *lanes)
{
    const struct run *run = messages->run;
    bool has_timeline = false;
    for (size_t i = 0; i < run->count; i++)
        has_timeline |= run->recordings[i]->process.has_timeline;
    if (!has_timeline)
        return "this run has no timeline; record it again with timeline = on";
    if (!messages->has_calls || (!lanes->ranks && !messages->flaws))
        return "this run has no messages; record it with `pmtap run --hook mpi`";
    if (!lanes->ranks)
        return "no rank has a message on its timeline; check the schedule, and record with `pmtap "
               "run --hook mpi`";
    return NULL;
}

static void warn_of_messages(const struct prediction *prediction)
{
    const struct message_counts *counts = &prediction->counts;
    struct lines *warnings = prediction->warnings;
    if (prediction->ranks < prediction->run->size)
        lines_add(warnings,
                  "only %" PRIu32 " of %" PRIu32
                  " ranks have messages on a timeline; a wait for any "
                  "other keeps its measured length",
                  prediction->ranks, prediction->run->size);
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        if (counts->unmatched[cause])
            lines_add(warnings, "%s unmatched because %s; such calls keep their measured waits",
                      figure_counted(counts->unmatched[cause], "message or collective is",
                                     "messages or collectives are")
                          .text,
                      unmatched_reason(cause));
    if (!counts->messages && !counts->collectives && !counts->partial_collectives)
        lines_add(warnings, "no message was matched, so each rank is replayed on its own");
    if (counts->wildcards)
        lines_add(warnings,
                  "%s a wildcard; the replay keeps the measured matches, and a changed run may not",
                  figure_counted(counts->wildcards, "receive has", "receives have").text);
}

static void warn_of_end(struct lines *warnings, unsigned flaws)
{
    if (flaws & TRACE_IS_CUT)
        lines_add(warnings, "a rank was killed or is still running, or its file is cut short; the "
                            "lengths end where the timeline does");
    else if (flaws & TRACE_HAS_WINDOWS)
        lines_add(warnings,
                  "the run had a schedule or a pause; the lengths end with its last window");
}

static void warn_of_clocks(struct lines *warnings, const struct clocks *clocks)
{
    uint64_t uncertainty = 0, loose = 0;
    for (const struct clock_domain *each = clocks->domains; each < clocks->domains + clocks->count;
         each++) {
        uncertainty = larger(uncertainty, each->uncertainty_ns);
        loose += each->has_calls && (each->tie == TIE_ONE_WAY || each->tie == TIE_NONE);
    }
    if (uncertainty)
        lines_add(warnings,
                  "the hosts' clocks are aligned to within %s; each wait may be off by that",
                  figure_duration((double)uncertainty).text);
    if (loose)
        lines_add(warnings, "%s no messages both ways, so waits there rest on the wall clock",
                  figure_counted(loose, "host has", "hosts have").text);
}

static void warn_of_graph(const struct prediction *prediction, uint64_t untied)
{
    if (untied)
        lines_add(prediction->warnings,
                  "%s its measured length, because what it waited for is off the timeline or "
                  "cannot have come first",
                  figure_counted(untied, "call keeps", "calls each keep").text);
    if (prediction->graph.thread_count > prediction->ranks)
        lines_add(prediction->warnings,
                  "several threads of a rank communicate; their locks and joins are not recorded, "
                  "so the time that one waits for another counts as compute");
    uint64_t hidden = critical_path_hidden(&prediction->path, AS_MEASURED);
    if (hidden)
        lines_add(prediction->warnings,
                  "%s of the critical path is not on the timeline, and no change applies to it; "
                  "the gain is that of the other %s alone",
                  figure_duration((double)hidden).text,
                  figure_duration((double)(prediction->path.length[AS_MEASURED] - hidden)).text);
}

/* Returns how many receives were left without their inputs. */
static uint64_t build(struct prediction *prediction)
{
    struct messages messages;
    struct lanes lanes;
    messages_match(&messages, prediction->run);
    const char *error = lanes_add(&lanes, &prediction->graph, &messages)
                            ? why_nothing_to_replay(&messages, &lanes)
                            : "this run has too many calls to replay; record fewer with a schedule";
    prediction->counts = messages.counts;
    prediction->ranks = lanes.ranks;
    prediction->graph.dictionary = messages.paths;
    dictionary_init(&messages.paths, NULL);
    uint64_t untied = 0;
    if (error) {
        prediction->error = string_format("%s", error);
    } else {
        untied = links_add(&prediction->graph, &lanes, &messages);
        warn_of_messages(prediction);
        warn_of_end(prediction->warnings, messages.flaws);
        warn_of_clocks(prediction->warnings, &messages.clocks);
    }
    lanes_free(&lanes);
    messages_free(&messages);
    return untied;
}

static bool apply_changes(struct prediction *prediction)
{
    for (enum change_kind kind = 0; kind < CHANGE_KINDS; kind++)
        for (size_t i = 0; i < prediction->change_count && !prediction->error; i++)
            if (prediction->changes[i].kind == kind)
                prediction->error = change_apply(&prediction->graph, &prediction->changes[i],
                                                 prediction->run, prediction->warnings);
    return !prediction->error;
}

static bool check_ranks(struct prediction *prediction)
{
    for (size_t i = 0; i < prediction->change_count && !prediction->error; i++) {
        const char *ranks = prediction->changes[i].ranks;
        int32_t missing = ranks ? first_missing_rank(prediction->run, ranks) : NO_RANK;
        if (missing != NO_RANK)
            prediction->error = string_format("no recorded process has rank %" PRId32, missing);
    }
    return !prediction->error;
}

bool predict(struct prediction *prediction)
{
    if (!check_ranks(prediction))
        return false;
    struct graph *graph = &prediction->graph;
    uint64_t untied = build(prediction);
    if (prediction->error)
        return false;
    graph_set_costs(graph);
    untied += graph_replay(graph);
    critical_path_trace(&prediction->path, graph, AS_MEASURED);
    warn_of_graph(prediction, untied);
    if (!apply_changes(prediction))
        return false;
    if (prediction->change_count)
        graph_replay(graph);
    if (graph->begins[graph_finish(graph)] == END_OF_TIME) {
        prediction->error = string_format("the changed run would take too long to count in ns");
        return false;
    }
    critical_path_trace(&prediction->path, graph, AS_PREDICTED);
    return true;
}

void prediction_free(struct prediction *prediction)
{
    graph_free(&prediction->graph);
    critical_path_free(&prediction->path);
    free(prediction->error);
}
