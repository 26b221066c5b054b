/* The counters that a chip has, and which of its hardware counters each is made of. */
#ifndef PMTAP_AMD_CATALOG_H
#define PMTAP_AMD_CATALOG_H

#include "agents.h"
#include "api.h"
#include "passes.h"

/* NAME_ACCUM sums the level NAME over every cycle. The SDK has to be taught each one. */
#define ACCUMULATED_SUFFIX "_ACCUM"

enum { CATALOG_LIMIT = 4096 };

struct catalog {
    unsigned count;
    struct sdk_counter_info counters[CATALOG_LIMIT];
};

/* The hardware counters that a plan has named so far; `blocks` has their bits. */
struct hardware {
    unsigned count;
    struct {
        const struct sdk_counter_info *counter;
        bool is_accumulator;
    } items[64];
    const char *block_names[BLOCK_LIMIT];
    struct blocks blocks;
    bool has_overflowed;
};

struct makeup {
    uint64_t hardware; /* bit N stands for items[N] */
    bool is_level;     /* a ratio or an extreme, which does not add up over calls */
};

bool catalog_read(struct catalog *catalog, const struct agent *agent, struct problem *problem);
const struct sdk_counter_info *catalog_find(const struct catalog *catalog, const char *name,
                                            size_t length);

/* For NAME_ACCUM, the hardware counter NAME; else null. */
const struct sdk_counter_info *catalog_find_accumulated(const struct catalog *catalog,
                                                        const char *name);

struct makeup catalog_analyse(const struct catalog *catalog, const struct sdk_counter_info *counter,
                              bool is_accumulated, struct hardware *hardware);

#endif
