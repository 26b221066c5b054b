/* Becomes a tool of rocprofiler-sdk. A runtime looks for tools once, as it starts, and services can
 * be set up only then: before open, inside it, or after it. */
#ifndef PMTAP_AMD_REGISTRATION_H
#define PMTAP_AMD_REGISTRATION_H

#include "request.h"

struct services {
    uint64_t context; /* traces, and counts by kernel */
    enum counter_mode mode;
    struct problem of_tracing, of_counters;
};

struct registrant {
    bool is_tracing;
    enum counter_mode mode;
    void (*on_ready)(void), (*on_finalize)(void);
};

/* From open. It may call on_ready, which is never called for services that were there first. */
bool registration_join(const pmtap_host *host, const struct registrant *registrant,
                       struct problem *problem);

/* Null until the SDK has called. They never change afterwards. */
const struct services *registration_services(void);

#endif
