/* The machines of a run, as the topology backend describes them, with like ones folded together. */
#ifndef PMTAP_ANALYSIS_MACHINES_H
#define PMTAP_ANALYSIS_MACHINES_H

#include "cpu_mask.h"
#include "reader/profile.h"

enum { NO_PACKAGE = -1, CACHE_LEVELS = 5 };

/* Packages, NUMA nodes or cores. */
struct parts {
    struct part {
        uint32_t number;
        struct cpu_mask cpus;
    } * items;
    size_t count;
};

struct accelerator {
    uint64_t address;
    struct text pci, id;
    int package;          /* or NO_PACKAGE */
    struct cpu_mask numa; /* numbers of nodes */
};

struct machine {
    struct text model, source; /* may be empty */
    uint64_t memory_bytes;     /* of its first host; 0: unknown */
    struct cache_level {
        uint64_t count, bytes; /* of all together */
    } caches[CACHE_LEVELS];
    struct cpu_mask cpus;
    struct parts packages, numa, cores;
    uint16_t core_of[CPU_MASK_BITS];
    struct accelerator *accelerators;
    size_t accelerator_count;
    uint32_t shape;
};

struct machines {
    struct machine *items;
    size_t count;
    struct names texts;
};

/* The position + 1 of the profile's machine, or 0 if it has none that makes sense. */
uint32_t machines_add(struct machines *machines, const struct profile *profile);
void machines_free(struct machines *machines);

/* The numbers of those that have any of the CPUs. */
struct cpu_mask parts_under(const struct parts *parts, const struct cpu_mask *cpus);
struct cpu_mask cores_under(const struct machine *machine, const struct cpu_mask *cpus);

/* Takes any width of domain, and either letter case. Null if there is none. */
const struct accelerator *machine_accelerator(const struct machine *machine, struct text pci);

bool is_topology_object(const struct profile_object *object, const char *type);

/* UINT64_MAX unless all of the text is a number in that base. */
uint64_t number_in(struct text text, unsigned base);

#endif
