/* Fewer threads than cores are spread over packages, NUMA nodes and caches, so that a value is the
 * most that so many cores can reach. For a cache, a thread takes half of its share, kept between
 * 1.5 and 8 times its share of the inner caches. All data takes at most half of the memory
 * allowed. */
#include "ceilings/plan.h"

#include "ceilings/kernels.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Data for memory, as a multiple of the caches. Some caches keep a part of any stream. */
enum { WANTED_MULTIPLE = 16, LEAST_MULTIPLE = 4 };

/* What is assumed of a host that tells nothing of its caches, or only of the first. */
#define UNKNOWN_CACHES (64.0 * 1024 * 1024)

struct crowding {
    unsigned threads[DOMAINS][CPU_MASK_BITS];
    struct cpu_mask taken;
};

static unsigned threads_in(const struct crowding *crowding, const struct core *core, int domain)
{
    return crowding->threads[domain][core->domains[domain]];
}

static bool is_emptier(const struct crowding *crowding, const struct core *a, const struct core *b)
{
    int order = 0;
    for (int domain = DOMAINS - 1; domain >= 0 && !order; domain--)
        order = ORDER(threads_in(crowding, a, domain), threads_in(crowding, b, domain));
    return order < 0;
}

static size_t take_core(struct crowding *crowding, const struct topology *topology)
{
    const struct core *cores = topology->cores;
    size_t best = 0;
    while (cpu_mask_has(&crowding->taken, cores[best].cpu))
        best++;
    for (size_t i = best + 1; i < topology->core_count; i++)
        if (!cpu_mask_has(&crowding->taken, cores[i].cpu) &&
            is_emptier(crowding, &cores[i], &cores[best]))
            best = i;
    cpu_mask_add(&crowding->taken, cores[best].cpu);
    for (int domain = 0; domain < DOMAINS; domain++)
        crowding->threads[domain][cores[best].domains[domain]]++;
    return best;
}

/* Two arrays of whole units. */
static size_t whole_units(double bytes)
{
    const size_t unit = 2 * (size_t)STREAM_UNIT;
    return (size_t)bytes / unit * unit;
}

/* Well inside a thread's `share` of a cache, and well beyond the `inner` ones; or 0. A last cache
 * that is hardly larger than those holds only what they have evicted, so the two add up. */
static size_t bytes_for_cache(double share, double inner)
{
    const double bytes = inner ? fmax(fmin(share / 2, 8 * inner), 1.5 * inner) : share / 2;
    return bytes <= 0.85 * (share + inner) ? whole_units(bytes) : 0;
}

static void size_seat(struct plan *plan, struct seat *seat, const struct core *core,
                      const struct crowding *crowding, double memory_limit)
{
    double inner = 0;
    for (int level = 0; level < CORE_CACHES; level++) {
        const double share = (double)core->cache_bytes[level] / threads_in(crowding, core, level);
        seat->bytes[CEILING_L1 + level] = bytes_for_cache(share, inner);
        if (!core->cache_bytes[level])
            plan->reasons[CEILING_L1 + level] = "the host reports no such cache";
        else if (!seat->bytes[CEILING_L1 + level])
            plan->reasons[CEILING_L1 + level] = "a core's share of it is too small to measure";
        inner += share;
    }
    const double seats = (double)plan->seat_count;
    if (!core->cache_bytes[DOMAIN_L2] && !core->cache_bytes[DOMAIN_L3])
        inner += UNKNOWN_CACHES / seats;
    const double bytes = fmin(WANTED_MULTIPLE * inner, memory_limit / 2 / seats);
    seat->bytes[CEILING_MEMORY] = whole_units(bytes);
    if (bytes < LEAST_MULTIPLE * inner || !seat->bytes[CEILING_MEMORY])
        plan->reasons[CEILING_MEMORY] = "too little memory is available to outgrow the caches";
}

struct plan plan_make(const struct topology *topology, size_t cores, double memory_limit)
{
    struct plan plan = {.seats = allocate(cores, sizeof *plan.seats), .seat_count = cores};
    struct crowding *crowding = allocate(1, sizeof *crowding);
    size_t *chosen = allocate(cores, sizeof *chosen);
    for (size_t i = 0; i < cores; i++)
        chosen[i] = take_core(crowding, topology);
    for (size_t i = 0; i < cores; i++) {
        plan.seats[i].cpu = topology->cores[chosen[i]].cpu;
        size_seat(&plan, &plan.seats[i], &topology->cores[chosen[i]], crowding, memory_limit);
    }
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        for (size_t i = 0; plan.reasons[kind] && i < cores; i++)
            plan.seats[i].bytes[kind] = 0;
    free(chosen);
    free(crowding);
    return plan;
}
