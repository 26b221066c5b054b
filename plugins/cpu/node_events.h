/* From the name of a node's event to the meters that add up to it on this machine. No heap. */
#ifndef PMTAP_CPU_NODE_EVENTS_H
#define PMTAP_CPU_NODE_EVENTS_H

#include "node_meter.h"
#include "sysfs.h"

/* What a search found. Of the meters it counts all, and keeps as many as there is room for. */
struct meter_search {
    const pmtap_host *host;
    struct meter *meters;
    size_t room, count;

    int status;                       /* PMTAP_OK, PMTAP_ESTIMATED or an error */
    char detail[SYSFS_PROBLEM_BYTES]; /* where the meters are, or what is wrong with them */
    const char *cure;                 /* or null */
    char unit[SYSFS_UNIT_BYTES];
};

/* Start with `host`, `meters` and `room`, which is at least 1. Tries the first meter. */
void pmtap_cpu_find_meters(struct meter_search *search, const char *name);

/* Sets the status, detail and cure for a meter that did not start. */
void pmtap_cpu_explain_meter(struct meter_search *search, const struct meter *meter, int error);

/* For the functions that search. */
void pmtap_cpu_add_meter(struct meter_search *search, struct meter meter);

/* Adds the zones of that kind, "package" or "dram". */
void pmtap_cpu_find_zones(struct meter_search *search, const char *kind);

/* A name that means the same on every CPU. */
struct portable_event {
    const char *name, *unit, *help;
    const char *zone; /* the kind of powercap zone that stands in, or null */
};

/* Ends with a null name. */
extern const struct portable_event pmtap_cpu_portable_events[];

/* Null if there is none. Letter case is ignored. */
const struct portable_event *pmtap_cpu_portable_event(const char *name);

#endif
