/* A host is examined at evenly spread moments. At each, the threads that are confined to a place
 * are a crowd if their loads add up to clearly more than it has. A place is first a set of CPUs,
 * and then a set of cores. */
#include "analysis/placement/crowds.h"

#include "reader/memory.h"

#include <stdlib.h>

enum { MOMENTS = 50, FEWEST_MOMENTS = 5, WORKING_LOAD = 10, CLEAR_EXCESS = 40 };
enum { PLACE_LIMIT = CPU_MASK_BITS }; /* time grows with its square */

struct claim {
    struct crowded thread;
    uint32_t cpus, load;
    uint32_t place; /* its position + 1; 0 if there were too many */
    bool is_in_crowd;
};

struct place {
    struct cpu_mask units; /* CPUs or cores */
    uint32_t size;
    uint64_t claims, load; /* of those with just this binding */
};

struct search {
    struct run_placement *placement;
    const struct machine *machine;
    uint32_t host;
    struct claim *claims;
    struct place *places;
    size_t claim_count, place_count;
    struct candidate {
        struct crowd crowd;
        uint32_t moments, votes;
    } * crowds;
    size_t crowd_count;
    struct map crowds_by_place;
};

/* A rank is meant to have a core, whether it kept that busy or not. */
static void claim_for_member(struct search *search, const uint32_t *processes, size_t count,
                             uint64_t ns)
{
    const struct placed_process *all = search->placement->processes;
    const size_t first = search->claim_count;
    struct claim idle = {0};
    uint64_t load = 0;
    for (size_t i = 0; i < count; i++) {
        const struct placed_process *process = &all[processes[i]];
        for (size_t n = 0; n < process->bindings.count; n++) {
            const struct spell *spell = &process->bindings.spells[n];
            if (ns < spell->stretch.begin || ns >= spell->stretch.end)
                continue;
            const struct claim claim = {{processes[i], spell->tid}, spell->cpus, spell->load, 0, 0};
            if (spell->load >= WORKING_LOAD) {
                *APPEND(search->claims, search->claim_count) = claim;
                load += spell->load;
            } else if (spell->tid == process->pid && !process->is_helper) {
                idle = claim;
            }
        }
    }
    if (all[processes[0]].member.rank == NO_RANK || load >= FULL_LOAD || (!load && !idle.cpus))
        return;
    if (!load) {
        idle.load = 0;
        *APPEND(search->claims, search->claim_count) = idle;
    }
    search->claims[first].load += FULL_LOAD - (uint32_t)load;
}

static void gather_claims(struct search *search, const uint32_t *processes, size_t count,
                          uint64_t ns)
{
    const struct placed_process *all = search->placement->processes;
    for (size_t first = 0, end; first < count; first = end) {
        const int32_t rank = all[processes[first]].member.rank;
        for (end = first + 1; end < count && rank != NO_RANK; end++)
            if (all[processes[end]].member.rank != rank)
                break;
        claim_for_member(search, processes + first, end - first, ns);
    }
}

static uint32_t add_place(struct search *search, const struct cpu_mask *units)
{
    for (size_t i = 0; i < search->place_count; i++)
        if (cpu_mask_equal(&search->places[i].units, units))
            return (uint32_t)i + 1;
    if (search->place_count == PLACE_LIMIT)
        return 0;
    *APPEND(search->places, search->place_count) =
        (struct place){.units = *units, .size = cpu_mask_count(units)};
    return (uint32_t)search->place_count;
}

/* Bindings that overlap in part can be too small only when taken together. */
static void add_unions(struct search *search)
{
    struct cpu_mask covered = {0};
    for (size_t i = 0, count = search->place_count; i < count; i++) {
        if (cpu_mask_meets(&search->places[i].units, &covered))
            continue;
        struct cpu_mask joined = search->places[i].units, before;
        do {
            before = joined;
            for (size_t n = i + 1; n < count; n++)
                if (cpu_mask_meets(&search->places[n].units, &joined))
                    cpu_mask_join(&joined, &search->places[n].units);
        } while (!cpu_mask_equal(&before, &joined));
        cpu_mask_join(&covered, &joined);
        add_place(search, &joined);
    }
}

static void gather_places(struct search *search, bool by_core)
{
    free(search->places);
    search->places = NULL;
    search->place_count = 0;
    for (size_t i = 0; i < search->claim_count; i++) {
        struct claim *claim = &search->claims[i];
        const struct cpu_mask *cpus = cpu_set(&search->placement->sets, claim->cpus);
        const struct cpu_mask units = by_core ? cores_under(search->machine, cpus) : *cpus;
        claim->place = cpu_mask_count(&units) ? add_place(search, &units) : 0;
        if (claim->place) {
            search->places[claim->place - 1].claims++;
            search->places[claim->place - 1].load += claim->is_in_crowd ? 0 : claim->load;
        }
    }
    add_unions(search);
}

/* Threads use no more cores than their places have, nor than there are of them. */
static uint32_t count_unused_cores(struct search *search)
{
    gather_places(search, true);
    struct cpu_mask reached = {0};
    uint64_t used = 0;
    for (size_t i = 0; i < search->place_count; i++) {
        const struct place *place = &search->places[i];
        cpu_mask_join(&reached, &place->units);
        used += place->claims < place->size ? place->claims : place->size;
    }
    used = used < cpu_mask_count(&reached) ? used : cpu_mask_count(&reached);
    return (uint32_t)capped_difference(search->machine->cores.count, used);
}

/* A majority vote on its size keeps threads that only passed through from being named. */
static void note_crowd(struct search *search, struct crowd found)
{
    const uint64_t key = map_pair(found.cpus, found.has_enough_cpus);
    if (!map_get(&search->crowds_by_place, key)) {
        (void)APPEND(search->crowds, search->crowd_count);
        map_set(&search->crowds_by_place, key, (uint32_t)search->crowd_count);
    }
    struct candidate *known = &search->crowds[map_get(&search->crowds_by_place, key) - 1];
    known->moments++;
    if (known->votes) {
        known->votes += found.count == known->crowd.count ? 1 : -1;
        free(found.threads);
        return;
    }
    free(known->crowd.threads);
    known->crowd = found;
    known->votes = 1;
}

static void examine_place(struct search *search, const struct place *place, struct crowd crowd)
{
    uint64_t load = 0;
    for (size_t i = 0; i < search->place_count; i++)
        if (cpu_mask_within(&search->places[i].units, &place->units))
            load += search->places[i].load;
    if (load < (uint64_t)place->size * FULL_LOAD + CLEAR_EXCESS)
        return;

    struct cpu_mask cpus = {0};
    for (size_t i = 0; i < search->claim_count; i++) {
        struct claim *claim = &search->claims[i];
        if (claim->is_in_crowd || !claim->place ||
            !cpu_mask_within(&search->places[claim->place - 1].units, &place->units))
            continue;
        claim->is_in_crowd = true;
        search->places[claim->place - 1].load = 0;
        cpu_mask_join(&cpus, cpu_set(&search->placement->sets, claim->cpus));
        *APPEND(crowd.threads, crowd.count) = claim->thread;
    }
    crowd.cpus = cpu_sets_add(&search->placement->sets, &cpus);
    note_crowd(search, crowd);
}

/* The smallest first, so that a crowd names no bystanders. */
static void examine_places(struct search *search, bool by_core, uint32_t unused_cores)
{
    gather_places(search, by_core);
    uint64_t *order = allocate(search->place_count, sizeof *order);
    for (size_t i = 0; i < search->place_count; i++)
        order[i] = map_pair(search->places[i].size, (uint32_t)i);
    sort_numbers(order, search->place_count);
    const struct crowd crowd = {
        .host = search->host, .has_enough_cpus = by_core, .unused_cores = unused_cores};
    for (size_t i = 0; i < search->place_count; i++)
        examine_place(search, &search->places[(uint32_t)order[i]], crowd);
    free(order);
}

static struct stretch span_of(const struct run_placement *placement, const uint32_t *processes,
                              size_t count)
{
    struct stretch span = {UINT64_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        const struct bindings *bindings = &placement->processes[processes[i]].bindings;
        for (size_t n = 0; n < bindings->count; n++) {
            const struct stretch stretch = bindings->spells[n].stretch;
            span.begin = stretch.begin < span.begin ? stretch.begin : span.begin;
            span.end = larger(span.end, stretch.end);
        }
    }
    return span;
}

static void keep_lasting_crowds(const struct search *search)
{
    for (size_t i = 0; i < search->crowd_count; i++) {
        struct crowd crowd = search->crowds[i].crowd;
        crowd.share = (double)search->crowds[i].moments / MOMENTS;
        if (search->crowds[i].moments >= FEWEST_MOMENTS)
            *APPEND(search->placement->crowds, search->placement->crowd_count) = crowd;
        else
            free(crowd.threads);
    }
}

void crowds_find(struct run_placement *placement, const uint32_t *processes, size_t count,
                 bool has_all_ranks)
{
    const uint32_t host = placement->processes[processes[0]].host;
    const struct machine *machine = placement_machine(placement, host);
    const bool has_hyperthreads = cpu_mask_count(&machine->cpus) > machine->cores.count;
    const struct stretch span = span_of(placement, processes, count);
    const uint64_t step_ns = stretch_ns(span) / MOMENTS;
    struct search search = {.placement = placement, .machine = machine, .host = host};
    for (uint64_t moment = 0; step_ns && moment < MOMENTS; moment++) {
        gather_claims(&search, processes, count, span.begin + step_ns * moment + step_ns / 2);
        const uint32_t unused_cores = has_all_ranks ? count_unused_cores(&search) : 0;
        examine_places(&search, false, unused_cores);
        if (unused_cores && has_hyperthreads)
            examine_places(&search, true, unused_cores);
        free(search.claims);
        search.claims = NULL;
        search.claim_count = 0;
    }
    keep_lasting_crowds(&search);
    free(search.crowds);
    free(search.places);
    map_free(&search.crowds_by_place);
}
