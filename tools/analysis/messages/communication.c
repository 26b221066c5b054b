#include "analysis/messages/communication.h"

#include "analysis/messages/library_calls.h"
#include "analysis/team/orders.h"

#include <inttypes.h>
#include <math.h>

#define NOTABLE_ERROR 0.05

const char *tie_name(enum clock_tie tie)
{
    static const char *const names[] = {[TIE_REFERENCE] = "reference",
                                        [TIE_DIRECT] = "direct",
                                        [TIE_INDIRECT] = "indirect",
                                        [TIE_ONE_WAY] = "one_way",
                                        [TIE_NONE] = "none"};
    return names[tie];
}

void clock_figures(const struct clock_domain *domain, long double figures[CLOCK_FIGURES])
{
    const long double all[CLOCK_FIGURES] = {domain->offset_ns, domain->monotonic_offset_ns,
                                            domain->uncertainty_ns, domain->drift_ppm,
                                            domain->drift_uncertainty_ppm};
    for (size_t i = 0; i < CLOCK_FIGURES; i++)
        figures[i] = has_uncertainty(domain) ? all[i] : domain->tie == TIE_REFERENCE ? 0 : NAN;
}

void warn_of_messages(const struct messages *messages, struct lines *warnings)
{
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        if (messages->counts.unmatched[cause])
            lines_add(warnings, "messages or collectives that are unmatched: %" PRIu64 " (%s)",
                      messages->counts.unmatched[cause], unmatched_reason(cause));
    if (messages->clocks.backwards)
        lines_add(warnings,
                  "messages that arrive before they were sent, however the clocks are aligned: "
                  "%" PRIu64 " (by up to %" PRIu64 " ns)",
                  messages->clocks.backwards, messages->clocks.most_backwards_ns);
}

static void keep_selected(struct waits *waits, const struct run *run, const struct path *paths)
{
    struct map ranks = {0};
    for (size_t i = 0; i < run->count; i++)
        map_set(&ranks, (uint32_t)run->recordings[i]->rank, 1);
    size_t kept = 0;
    for (size_t i = 0; i < waits->wait_count; i++) {
        struct wait wait = waits->waits[i];
        if (map_get(&ranks, (uint32_t)wait.rank) && paths[wait.path].is_selected)
            waits->waits[kept++] = wait;
    }
    waits->wait_count = kept;
    kept = 0;
    for (size_t i = 0; i < waits->blame_count; i++) {
        struct blame blame = waits->blames[i];
        /* Of several waiters, only the longest is known. */
        bool may_wait =
            map_get(&ranks, (uint32_t)blame.waiter) || (blame.waiters > 1 && waits->wait_count);
        if ((map_get(&ranks, (uint32_t)blame.rank) && paths[blame.path].is_selected) ||
            (may_wait && paths[blame.waiter_path].is_selected))
            waits->blames[kept++] = blame;
    }
    waits->blame_count = kept;
    map_free(&ranks);
}

/* Each wait may be off by the errors of two clocks. */
static bool depends_on_clocks(const struct clocks *clocks, const struct waits *waits)
{
    double calls = 0, error_ns = 0;
    for (size_t i = 0; i < waits->wait_count; i++)
        calls += (double)waits->waits[i].calls;
    for (const struct clock_domain *each = clocks->domains; each < clocks->domains + clocks->count;
         each++) {
        if (each->tie == TIE_ONE_WAY)
            return true;
        if (has_uncertainty(each) && 2 * (double)each->uncertainty_ns > error_ns)
            error_ns = 2 * (double)each->uncertainty_ns;
    }
    return clocks->backwards || calls * error_ns > NOTABLE_ERROR * (double)waits->ns;
}

static const char *doubt_of(const struct messages *messages, const struct waits *waits)
{
    if (unmatched_total(&messages->counts))
        return "waiting for unmatched messages is missing";
    if (messages->flaws)
        return "waiting in calls that are not on the timeline is missing";
    if (depends_on_clocks(&messages->clocks, waits))
        return "waiting depends on how well the hosts' clocks are aligned";
    return NULL;
}

static const char *why_unread(const struct survey *survey)
{
    if (!(survey->wanted & WANT_TIMELINE))
        return "waiting is found on the timeline, which was not read";
    for (size_t i = 0; i < survey->run->count; i++)
        if (survey->run->recordings[i]->process.has_timeline)
            return NULL;
    return "waiting is found on the timeline, and none was recorded";
}

void communication_find(struct survey *survey)
{
    struct communication *found = &survey->communication;
    found->absence = why_unread(survey);
    if (found->absence || !run_communicates(&survey->dictionary))
        return;
    team_summon(TASK_WAITING, survey->run, 0);
    struct messages messages;
    messages_match(&messages, survey->run);
    waits_find(&found->waits, &messages, &survey->dictionary);
    warn_of_messages(&messages, &survey->warnings);
    found->is_matched = true;
    found->doubt = doubt_of(&messages, &found->waits);
    found->counts = messages.counts;
    if (!found->counts.messages && !found->counts.collectives && !found->waits.ns)
        found->absence = "waiting is found from messages, and none could be matched";
    found->clocks = messages.clocks;
    messages.clocks = (struct clocks){0};
    messages_free(&messages);
    keep_selected(&found->waits, survey->run, survey->dictionary.paths);
}

void communication_assist(const struct run *run)
{
    struct messages messages;
    struct waits waits;
    messages_match(&messages, run);
    waits_find(&waits, &messages, NULL);
    waits_free(&waits);
    messages_free(&messages);
}

void communication_free(struct communication *communication)
{
    clocks_free(&communication->clocks);
    waits_free(&communication->waits);
}

struct reading waiting_reading(const struct communication *communication, long double ns)
{
    if (communication->absence)
        return reading_absent(communication->absence);
    return reading_doubted(reading_measured(ns), communication->doubt);
}
