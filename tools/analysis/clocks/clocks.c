#include "analysis/clocks/clock_fit.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Processes of one host whose monotonic clocks read zero further apart do not share one. */
#define SAME_CLOCK_NS 100000000

#define FARTHEST ((int64_t)LATEST_NS)

static int64_t within_reach(int64_t ns)
{
    return ns > FARTHEST ? FARTHEST : ns < -FARTHEST ? -FARTHEST : ns;
}

static int64_t whole_ns(double ns)
{
    return (int64_t)floor(fmin(fmax(ns, (double)-FARTHEST), (double)FARTHEST));
}

uint64_t whole_uncertainty(double ns)
{
    return (uint64_t)ceil(fmin(fmax(ns, 0), (double)FARTHEST));
}

/* The wall-clock time at which the process's monotonic clock read zero, modulo 2^64. */
static uint64_t zero_of(const struct run *run, uint32_t process)
{
    const struct profile_process *described = &run->recordings[process]->process;
    return described->start_realtime_ns - described->start.ns;
}

struct domain_search {
    struct names hosts;
    struct map by_host_and_zero;
};

static uint32_t find_domain(struct clocks *clocks, struct domain_search *search,
                            const struct run *run, uint32_t process)
{
    struct text name = run->recordings[process]->host;
    uint32_t host = names_add(&search->hosts, name);
    uint64_t zero = zero_of(run, process);
    uint32_t cell = (uint32_t)(zero / SAME_CLOCK_NS);
    for (uint32_t near = cell - 1; near != cell + 2; near++) {
        uint32_t number = map_get(&search->by_host_and_zero, map_pair(host, near));
        if (number &&
            zero - zero_of(run, clocks->domains[number - 1].first_process) + SAME_CLOCK_NS <=
                2 * (uint64_t)SAME_CLOCK_NS)
            return number - 1;
    }
    uint64_t start_ns = run->recordings[process]->process.start.ns;
    start_ns = start_ns < LATEST_NS ? start_ns : LATEST_NS;
    *APPEND(clocks->domains, clocks->count) = (struct clock_domain){
        .host = text_copy(name),
        .first_process = process,
        .tie = TIE_NONE,
        .begin_ns = start_ns,
        .end_ns = start_ns,
        .shifts = allocate(2, sizeof(double)),
    };
    map_set(&search->by_host_and_zero, map_pair(host, cell), (uint32_t)clocks->count);
    return (uint32_t)clocks->count - 1;
}

static void add_calls(struct clock_domain *domain, const struct process_summary *summary)
{
    if (!domain->has_calls || summary->first_ns < domain->begin_ns)
        domain->begin_ns = summary->first_ns;
    if (!domain->has_calls || summary->last_ns > domain->end_ns)
        domain->end_ns = summary->last_ns;
    domain->has_calls = true;
}

void clocks_init(struct clocks *clocks, const struct messages *messages)
{
    uint32_t count = messages->store->process_count;
    *clocks = (struct clocks){.domain_of = allocate(count, sizeof(uint32_t)), .windows = 1};

    /* In order of rank, which a selection does not change. */
    uint64_t *order = allocate(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = map_pair((uint32_t)rank_of(messages, i), i);
    sort_numbers(order, count);
    struct domain_search search = {0};
    bool has_reference = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t process = (uint32_t)order[i];
        uint32_t domain = find_domain(clocks, &search, messages->run, process);
        clocks->domain_of[process] = domain;
        clocks->domains[domain].processes++;
        if (!messages->store->summaries[process].last_ns)
            continue;
        add_calls(&clocks->domains[domain], &messages->store->summaries[process]);
        clocks->reference = has_reference ? clocks->reference : domain;
        has_reference = true;
    }
    names_free(&search.hosts);
    map_free(&search.by_host_and_zero);
    free(order);

    for (size_t i = 0; i < clocks->count; i++) {
        struct clock_domain *domain = &clocks->domains[i];
        const struct clock_domain *reference = &clocks->domains[clocks->reference];
        uint64_t own = zero_of(messages->run, domain->first_process) + domain->begin_ns;
        uint64_t first = zero_of(messages->run, reference->first_process) + reference->begin_ns;
        domain->base = within_reach((int64_t)(own - first));
        domain->tie = domain == reference ? TIE_REFERENCE : TIE_NONE;
    }
}

void clocks_free(struct clocks *clocks)
{
    for (size_t i = 0; i < clocks->count; i++) {
        text_free(clocks->domains[i].host);
        free(clocks->domains[i].shifts);
    }
    free(clocks->domains);
    free(clocks->domain_of);
    *clocks = (struct clocks){0};
}

static int64_t since_begin(const struct clock_domain *domain, uint64_t ns)
{
    return (int64_t)(ns < LATEST_NS ? ns : LATEST_NS) - (int64_t)domain->begin_ns;
}

double domain_span(const struct clock_domain *domain)
{
    return (double)larger(domain->end_ns - domain->begin_ns, 1);
}

double domain_progress(const struct clock_domain *domain, uint64_t ns)
{
    return (double)since_begin(domain, ns) / domain_span(domain);
}

/* Beyond its calls, a clock goes on at its overall rate. */
static double shift_at(const double *shifts, uint32_t windows, double progress)
{
    double overall = shifts[windows] - shifts[0];
    if (windows == 1 || progress <= 0)
        return shifts[0] + overall * progress;
    if (progress >= 1)
        return shifts[windows] + overall * (progress - 1);
    double place = progress * windows;
    uint32_t window = (uint32_t)place;
    return shifts[window] + (shifts[window + 1] - shifts[window]) * (place - window);
}

double domain_shift(const struct clocks *clocks, uint32_t domain, uint64_t ns)
{
    const struct clock_domain *own = &clocks->domains[domain];
    return shift_at(own->shifts, clocks->windows, domain_progress(own, ns));
}

void domain_move(struct clocks *clocks, uint32_t domain, double ns)
{
    for (uint32_t i = 0; i <= clocks->windows; i++)
        clocks->domains[domain].shifts[i] += ns;
}

void clocks_set_windows(struct clocks *clocks, uint32_t windows)
{
    for (size_t i = 0; i < clocks->count; i++) {
        double *shifts = allocate(windows + 1, sizeof *shifts);
        for (uint32_t edge = 0; edge <= windows; edge++)
            shifts[edge] =
                shift_at(clocks->domains[i].shifts, clocks->windows, (double)edge / windows);
        free(clocks->domains[i].shifts);
        clocks->domains[i].shifts = shifts;
    }
    clocks->windows = windows;
}

static int64_t wall_time(const struct clock_domain *domain, uint64_t ns)
{
    return domain->base + since_begin(domain, ns);
}

double bound_slack(const struct clocks *clocks, const struct clock_bound *bound)
{
    int64_t by_wall = wall_time(&clocks->domains[bound->to], bound->to_ns) -
                      wall_time(&clocks->domains[bound->from], bound->from_ns);
    return (double)by_wall + (domain_shift(clocks, bound->to, bound->to_ns) -
                              domain_shift(clocks, bound->from, bound->from_ns));
}

static int64_t aligned_time(const struct clocks *clocks, uint32_t domain, uint64_t ns)
{
    int64_t time = wall_time(&clocks->domains[domain], ns);
    return domain == clocks->reference ? time : time + whole_ns(domain_shift(clocks, domain, ns));
}

uint64_t clocks_time(const struct clocks *clocks, uint32_t process, uint64_t ns)
{
    int64_t time = aligned_time(clocks, clocks->domain_of[process], ns) - clocks->origin;
    return time < 0 ? 0 : time < 4 * FARTHEST ? (uint64_t)time : 4 * LATEST_NS - 1;
}

void clocks_conclude(struct clocks *clocks, const struct run *run)
{
    for (uint32_t i = 0; i < clocks->count; i++) {
        struct clock_domain *domain = &clocks->domains[i];
        uint64_t span = domain->end_ns - domain->begin_ns, middle = domain->begin_ns + span / 2;
        domain->offset_ns = whole_ns(0.5 - domain_shift(clocks, i, middle));
        domain->monotonic_offset_ns = since_begin(&clocks->domains[clocks->reference], middle) -
                                      wall_time(domain, middle) + domain->offset_ns;
        double slope =
            (domain->shifts[clocks->windows] - domain->shifts[0]) / (double)larger(span, 1);
        domain->drift_ppm = (1 / (1 + slope) - 1) * 1e6;
    }
    for (uint32_t i = 0; i < run->count + run->left_out; i++) {
        uint64_t start_ns = run->recordings[i]->process.start.ns;
        int64_t start = aligned_time(clocks, clocks->domain_of[i], start_ns);
        clocks->origin = !i || start < clocks->origin ? start : clocks->origin;
    }
}
