/* The machine in the words of a recording; docs/format.md explains them. */
#ifndef PMTAP_TOPOLOGY_MACHINE_H
#define PMTAP_TOPOLOGY_MACHINE_H

#include "discovery.h"
#include "pmtap_plugin.h"

/* Three lists and the rest fit into the attributes of one object. */
enum { MACHINE_LIST_SIZE = 2400, ACCELERATOR_LIMIT = 128 };

struct accelerator {
    char pci[24], id[16];
    char package[16]; /* empty unless one package is nearest */
    char numa[64];
};

struct machine {
    const char *source;
    char model[128], memory[24], caches[256];
    char packages[MACHINE_LIST_SIZE], numa[MACHINE_LIST_SIZE], cores[MACHINE_LIST_SIZE];
    char summary[128];
    struct accelerator accelerators[ACCELERATOR_LIMIT];
    unsigned accelerator_count;
};

/* Takes milliseconds. */
bool machine_find(struct machine *machine, bool wants_accelerators, struct problem *problem);

/* Returns false if the host has no room. */
bool machine_define(const struct machine *machine, const pmtap_host *host);

#endif
