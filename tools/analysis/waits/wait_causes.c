#include "analysis/waits/wait_causes.h"

#include "analysis/waits/wait_blame.h"
#include "reader/memory.h"

#include <stdlib.h>

/* Each hop goes through all cells, so the last part in ten thousand is left where it is. */
enum { MOST_HOPS = 64, NEGLIGIBLE_ONE_IN = 10000 };

/* The waiting of one call path of one rank. */
struct station {
    uint64_t waited_ns;
    uint64_t held_ns;   /* blame that has reached it and is yet to go on */
    uint64_t passed_ns; /* and that has gone on */
};

struct network {
    struct station *stations; /* the same on all members */
    size_t count;
    struct map by_rank_and_path;
    uint64_t waited_ns;
};

static struct station *station_of(struct network *network, int32_t rank, uint32_t path)
{
    uint64_t key = map_pair((uint32_t)rank, path);
    uint32_t number = map_get(&network->by_rank_and_path, key);
    if (number)
        return &network->stations[number - 1];
    map_set(&network->by_rank_and_path, key, (uint32_t)network->count + 1);
    return APPEND(network->stations, network->count);
}

static void share_stations(struct network *network, const struct parcel *waits)
{
    struct parcel mine = {0};
    parcel_put(&mine, waits->bytes, waits->length);
    struct parcel *parcels = team_share(&mine);
    for (uint32_t i = 0; i < team_size(); i++) {
        for (struct wait wait; parcel_take(&parcels[i], &wait, sizeof wait);) {
            struct station *station = station_of(network, wait.rank, wait.path);
            station->waited_ns = capped_sum(station->waited_ns, wait.ns);
            network->waited_ns = capped_sum(network->waited_ns, wait.ns);
        }
    }
    parcels_free(parcels);
}

struct arrival {
    int32_t rank;
    uint32_t path;
    uint64_t ns;
};

/* What reaches the waiting pursuits of one process in this hop. */
static void find_arrivals(struct network *network, struct parcel *cells, struct parcel *arrivals)
{
    struct arrival arrival = {0};
    for (struct blame_cell cell; parcel_take(cells, &cell, sizeof cell);) {
        if (!pursuit_is_waiting(cell.pursuit))
            continue;
        if (arrival.ns && arrival.path != pursuit_path(cell.pursuit)) {
            parcel_put(arrivals, &arrival, sizeof arrival);
            arrival.ns = 0;
        }
        const struct station *from = station_of(network, cell.waiter, cell.waiter_path);
        uint64_t ns = part_of_ns(from->held_ns, cell.ns, from->waited_ns);
        arrival =
            (struct arrival){cell.rank, pursuit_path(cell.pursuit), capped_sum(arrival.ns, ns)};
    }
    if (arrival.ns)
        parcel_put(arrivals, &arrival, sizeof arrival);
}

/* Every station passes on what it holds. Returns how much of that reached another. */
static uint64_t hop(struct network *network, const struct spool *cells)
{
    struct parcel mine = {0};
    for (size_t i = 0; i < cells->bin_count; i++) {
        struct parcel own = spool_read(cells, i);
        find_arrivals(network, &own, &mine);
        parcel_free(&own);
    }
    for (size_t i = 0; i < network->count; i++) {
        struct station *station = &network->stations[i];
        station->passed_ns = capped_sum(station->passed_ns, station->held_ns);
        station->held_ns = 0;
    }
    uint64_t held_ns = 0;
    struct parcel *parcels = team_share(&mine);
    for (uint32_t i = 0; i < team_size(); i++) {
        for (struct arrival arrival; parcel_take(&parcels[i], &arrival, sizeof arrival);) {
            struct station *station = station_of(network, arrival.rank, arrival.path);
            station->held_ns = capped_sum(station->held_ns, arrival.ns);
            held_ns = capped_sum(held_ns, arrival.ns);
        }
    }
    parcels_free(parcels);
    return held_ns;
}

/* Takes the cells of one waiter from the front, and returns the next. */
static const struct blame_cell *add_waiter(struct network *network, struct blame *blame,
                                           const struct blame_cell *first,
                                           const struct blame_cell *end)
{
    const struct blame_cell *cell = first, *most = first;
    uint64_t ns = 0, excess_ns = 0;
    for (; cell < end && cell->pursuit == first->pursuit && cell->waiter == first->waiter; cell++) {
        const struct station *from = station_of(network, cell->waiter, cell->waiter_path);
        uint64_t all_ns = part_of_ns(from->passed_ns, cell->ns, from->waited_ns);
        blame->ns = capped_sum(blame->ns, all_ns);
        blame->passed_ns = capped_sum(blame->passed_ns, capped_difference(all_ns, cell->ns));
        ns = capped_sum(ns, cell->ns);
        excess_ns = capped_sum(excess_ns, cell->excess_ns);
        most = cell->ns > most->ns ? cell : most;
    }
    blame->waiters++;
    if (ns > blame->waiter_ns) {
        blame->waiter = first->waiter;
        blame->waiter_ns = ns;
        blame->excess_ns = excess_ns;
        blame->waiter_path = most->waiter_path;
    }
    return cell;
}

static void add_blames(struct network *network, const struct parcel *cells, struct parcel *blames)
{
    const struct blame_cell *cell = (void *)cells->bytes;
    const struct blame_cell *end = cell + cells->length / sizeof *cell;
    while (cell != end) {
        uint32_t pursuit = cell->pursuit;
        struct blame blame = {.rank = cell->rank,
                              .path = pursuit_path(pursuit),
                              .is_inherited = pursuit_is_waiting(pursuit)};
        while (cell != end && cell->pursuit == pursuit)
            cell = add_waiter(network, &blame, cell, end);
        if (blame.is_inherited) {
            /* A rank's processes have one reader, so only the first of them takes it. */
            struct station *station = station_of(network, blame.rank, blame.path);
            blame.ns = station->held_ns;
            blame.passed_ns = station->held_ns = 0;
        }
        if (blame.ns)
            parcel_put(blames, &blame, sizeof blame);
    }
}

struct parcel find_causes(const struct parcel *waits, const struct spool *cells)
{
    struct network network = {0};
    share_stations(&network, waits);
    for (size_t i = 0; i < network.count; i++)
        network.stations[i].held_ns = network.stations[i].waited_ns;
    for (int i = 0; i < MOST_HOPS; i++)
        if (hop(&network, cells) <= network.waited_ns / NEGLIGIBLE_ONE_IN)
            break;
    struct parcel blames = {0};
    for (size_t i = 0; i < cells->bin_count; i++) {
        struct parcel own = spool_read(cells, i);
        add_blames(&network, &own, &blames);
        parcel_free(&own);
    }
    free(network.stations);
    map_free(&network.by_rank_and_path);
    return blames;
}
