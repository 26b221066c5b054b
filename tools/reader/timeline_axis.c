#include "reader/timeline_axis.h"

#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

/* Further apart than this, two processes with one host name do not share a monotonic clock. */
#define SAME_CLOCK_NS 1000000000u

/* The wall-clock time at which each host's monotonic clock read zero, modulo 2^64. */
struct host_clocks {
    struct names hosts;
    uint64_t *zeros;
    size_t count;
};

/* Within a host the monotonic clock decides, because the wall clock may be set meanwhile. */
static uint64_t wall_clock_start(struct host_clocks *clocks, const struct recording *recording)
{
    const struct profile_process *process = &recording->process;
    uint64_t own = process->start_realtime_ns;
    uint32_t host = names_add(&clocks->hosts, recording->host);
    if (host > clocks->count)
        *APPEND(clocks->zeros, clocks->count) = own - process->start.ns;
    uint64_t shared = clocks->zeros[host - 1] + process->start.ns;
    if (capped_difference(own, shared) + capped_difference(shared, own) <= SAME_CLOCK_NS)
        return shared;
    clocks->zeros[host - 1] = own - process->start.ns;
    return own;
}

struct placement *place_processes(const struct catalog *catalog)
{
    struct placement *places = allocate(catalog->count, sizeof *places);
    struct host_clocks clocks = {0};
    uint64_t first = UINT64_MAX;
    for (size_t r = 0; r < catalog->run_count; r++) {
        for (size_t i = 0; i < catalog->runs[r].count; i++) {
            const struct recording *recording = catalog->runs[r].recordings[i];
            uint64_t start = wall_clock_start(&clocks, recording);
            places[recording - catalog->recordings] =
                (struct placement){.start_ns = recording->process.start.ns, .start = start};
            first = start < first ? start : first;
        }
    }
    for (size_t i = 0; i < catalog->count; i++)
        places[i].start = capped_difference(places[i].start, first);
    names_free(&clocks.hosts);
    free(clocks.zeros);
    return places;
}

struct step_search {
    uint64_t first, last;
    struct interval found;
    uint64_t latest, latest_begin_ns; /* the highest step known to have begun; 0: none */
};

static void widen(struct interval *interval, uint64_t begin, uint64_t end)
{
    interval->begin = begin < interval->begin ? begin : interval->begin;
    interval->end = larger(interval->end, end);
}

static void see_begin(struct step_search *search, uint64_t step, uint64_t ns)
{
    if (step > search->latest || (step == search->latest && ns < search->latest_begin_ns)) {
        search->latest = step;
        search->latest_begin_ns = ns;
    }
}

static void see_step(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct step_search *search = self;
    if (event->kind == TIMELINE_PHASE && event->state == PMTAP_PHASE_ACTIVE)
        see_begin(search, event->number, event->end_ns);
    if (event->kind != TIMELINE_STEP)
        return;
    see_begin(search, event->number + 1, event->end_ns);
    if (event->number >= search->first && event->number <= search->last)
        widen(&search->found, event->begin_ns, event->end_ns);
}

bool find_steps(const struct timeline_input *input, struct placement place, uint64_t first,
                uint64_t last, struct interval *found)
{
    struct step_search search = {.first = first, .last = last, .found = {UINT64_MAX, 0}};
    struct timeline_visitor visitor = {.self = &search, .event = see_step};
    timeline_decode(input, &visitor);

    /* The step that was under way at the end has no record; it is the one that a crash was in. */
    uint64_t step = search.latest;
    if (step && step >= input->profile->steps.count && step >= first && step <= last)
        widen(&search.found, search.latest_begin_ns, UINT64_MAX);
    if (search.found.begin > search.found.end)
        return false;
    *found =
        (struct interval){axis_time(place, search.found.begin), axis_time(place, search.found.end)};
    return true;
}
