/* Loads hwloc, and through it the whole machine, whatever part of it the process may use. */
#ifndef PMTAP_TOPOLOGY_DISCOVERY_H
#define PMTAP_TOPOLOGY_DISCOVERY_H

#include "problem.h"

#include <hwloc.h>
#include <stdbool.h>

/* hwloc's inline helpers would link to the library, so only these are used. */
#define HWLOC_FUNCTIONS(X)      \
    X(topology_init)            \
    X(topology_set_flags)       \
    X(topology_set_type_filter) \
    X(topology_set_synthetic)   \
    X(topology_set_xml)         \
    X(topology_load)            \
    X(topology_destroy)         \
    X(get_type_depth)           \
    X(get_obj_by_depth)         \
    X(bitmap_next)

struct discovery {
#define MEMBER(name) __typeof__(hwloc_##name) *(name);
    HWLOC_FUNCTIONS(MEMBER)
#undef MEMBER
    hwloc_topology_t topology;
    const char *source; /* the variable that described the machine; null for the real one */
};

/* On failure there is nothing to close. */
bool discovery_open(struct discovery *hwloc, bool wants_accelerators, struct problem *problem);
void discovery_close(struct discovery *hwloc);

/* Null if there is none; the others follow by `next_cousin`. */
hwloc_obj_t discovery_first(const struct discovery *hwloc, hwloc_obj_type_t type);

/* `class` is the upper 16 bits of a PCI class code. */
bool is_accelerator(unsigned class, unsigned vendor);

#endif
