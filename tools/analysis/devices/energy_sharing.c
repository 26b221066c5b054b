/* Processes of one host share a device if they give it one uuid. At each moment, those that sample
 * it divide its energy by the device time that each had on it per second. If none ran work on it,
 * those that traced no work at all divide it equally, so a process is not charged for a device that
 * it only sees. Work on a partition without a meter, such as a MIG instance, draws on its
 * parent. */
#include "analysis/devices/energy_sharing.h"

#include "analysis/team/team.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* Those that ran work on a device share by the work that they ran per second. Without any, those
 * that traced nothing share equally. One that ran its work elsewhere has no claim. */
struct claim {
    struct stretch sampled;
    long double joules;
    double work, presence;
};

struct pool {
    struct claim *claims;
    size_t count;
    struct cover cover;
    struct claim *sums; /* for each piece: its joules, and the claims on them */
};

static struct claim claim_of(const struct device_list *devices, const struct device *device)
{
    struct claim claim = {device->energy.sampled, device->energy.reading.value, .presence = 1};
    for (size_t i = 0; i < devices->count; i++)
        if (device_ran_work(&devices->items[i]))
            claim.presence = 0;
    if (device_has_load(device))
        claim.work =
            (double)larger(
                capped_sum(device_use_ns(&device->use), device_use_ns(&device->use_of_parts)), 1) /
            (double)stretch_ns(claim.sampled);
    return claim;
}

static void settle(struct pool *pool)
{
    struct stretch *stretches = allocate(pool->count, sizeof *stretches);
    for (size_t i = 0; i < pool->count; i++)
        stretches[i] = pool->claims[i].sampled;
    pool->cover = cover_of(stretches, pool->count);
    free(stretches);
    pool->sums = allocate(pool->cover.count, sizeof *pool->sums);
    for (size_t i = 0; i < pool->count; i++) {
        const struct claim *claim = &pool->claims[i];
        size_t end = cover_find(&pool->cover, claim->sampled.end);
        for (size_t at = cover_find(&pool->cover, claim->sampled.begin); at < end; at++) {
            const struct piece *piece = &pool->cover.pieces[at];
            pool->sums[at].work += claim->work;
            pool->sums[at].presence += claim->presence;
            if (piece->owner == i + 1)
                pool->sums[at].joules =
                    claim->joules * stretch_ns(piece->stretch) / stretch_ns(claim->sampled);
        }
    }
}

static void pool_free(struct pool *pool)
{
    free(pool->claims);
    free(pool->cover.pieces);
    free(pool->sums);
}

static struct pool *pool_of(struct sharing *sharing, struct text host, struct text uuid)
{
    uint32_t number = names_add_joined(&sharing->devices, host, '\0', uuid);
    if (number > sharing->pool_count)
        (void)APPEND(sharing->pools, sharing->pool_count);
    return &sharing->pools[number - 1];
}

static void add_claims(struct sharing *sharing, const struct recording *recording)
{
    struct profile profile;
    if (!recording_peek(recording, &profile))
        return;
    struct dictionary dictionary;
    dictionary_init(&dictionary, NULL);
    struct series_table series = series_of_process(&profile, &dictionary.names);
    struct device_list devices = devices_of_process(&profile, &series, &dictionary);
    for (size_t i = 0; i < devices.count; i++) {
        const struct device *device = &devices.items[i];
        if (!device->uuid || device->energy.reading.standing == ABSENT)
            continue;
        struct pool *pool =
            pool_of(sharing, recording->host, names_text(&dictionary.names, device->uuid));
        *APPEND(pool->claims, pool->count) = claim_of(&devices, device);
    }
    devices_free(&devices);
    series_free(&series);
    dictionary_free(&dictionary);
    profile_free(&profile);
}

/* Only the hosts of the selected processes that this member reads matter. */
static void load(struct sharing *sharing)
{
    const struct run *run = sharing->run;
    struct names hosts = {0};
    for (size_t i = 0; i < run->count; i++)
        if (team_reads(run, i))
            names_add(&hosts, run->recordings[i]->host);
    for (size_t i = 0; i < run->count + run->left_out; i++)
        if (names_find(&hosts, run->recordings[i]->host))
            add_claims(sharing, run->recordings[i]);
    names_free(&hosts);
    for (size_t i = 0; i < sharing->pool_count; i++)
        settle(&sharing->pools[i]);
    sharing->is_loaded = true;
}

static struct portion portion_in(const struct pool *pool, struct claim claim)
{
    struct portion portion = {.is_shared = pool->count > 1};
    size_t end = cover_find(&pool->cover, claim.sampled.end);
    for (size_t at = cover_find(&pool->cover, claim.sampled.begin); at < end; at++) {
        const struct claim *sum = &pool->sums[at];
        double part = sum->work > 0       ? claim.work / sum->work
                      : sum->presence > 0 ? claim.presence / sum->presence
                                          : 0;
        /* A running process may have gone on since the pool was made. */
        part = fmin(part, 1);
        portion.joules += part * sum->joules;
        *APPEND(portion.pieces, portion.count) =
            (struct portion_piece){pool->cover.pieces[at].stretch, part};
    }
    return portion;
}

struct portion sharing_portion(struct sharing *sharing, struct text host,
                               const struct device_list *devices, const struct device *device,
                               const struct names *names)
{
    struct claim claim = claim_of(devices, device);
    if (device->uuid) {
        if (!sharing->is_loaded)
            load(sharing);
        const struct pool *pool = pool_of(sharing, host, names_text(names, device->uuid));
        if (pool->count > 1)
            return portion_in(pool, claim);
    }
    struct pool alone = {0};
    *APPEND(alone.claims, alone.count) = claim;
    settle(&alone);
    struct portion portion = portion_in(&alone, claim);
    pool_free(&alone);
    return portion;
}

void sharing_free(struct sharing *sharing)
{
    for (size_t i = 0; i < sharing->pool_count; i++)
        pool_free(&sharing->pools[i]);
    free(sharing->pools);
    names_free(&sharing->devices);
}
