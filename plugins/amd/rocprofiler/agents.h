/* The GPUs as rocprofiler-sdk sees them. */
#ifndef PMTAP_AMD_AGENTS_H
#define PMTAP_AMD_AGENTS_H

#include "problem.h"

#include <stdatomic.h>

enum { AGENT_LIMIT = 128 };

/* What formulas may name beside counters. */
enum constant { CUS, XCDS, WAVES_PER_CU, SHADER_MHZ, MEMORY_MHZ, HBM_CHANNELS, CONSTANT_COUNT };

struct agent {
    uint64_t id;
    uint32_t node;
    const char *chip, *model;
    uint32_t constants[CONSTANT_COUNT]; /* 0: unknown */
    _Atomic pmtap_id device;
};

extern struct agents {
    unsigned count;
    struct agent items[AGENT_LIMIT];
} agents;

/* Takes those that the runtime may use, and fails if there are none. */
bool agents_learn(struct problem *problem);

/* Null for a CPU. */
struct agent *agents_find(uint64_t id);

/* Describes it at the first call, which may block. */
pmtap_id agent_device(struct agent *agent, const pmtap_host *host);

#endif
