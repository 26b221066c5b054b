/* The hardware counters that the settings of a device backend ask for. */
#ifndef PMTAP_COMMON_COUNTER_REQUEST_H
#define PMTAP_COMMON_COUNTER_REQUEST_H

#include "counter_mode.h"
#include "group.h"

enum { REQUEST_GROUP_LIMIT = 8, METRIC_NAME_LIMIT = 64 };

/* What a backend accepts. */
struct counter_rules {
    struct counter_modes modes;
    uint64_t shortest_interval_ns, longest_interval_ns;
    const char *intervals; /* those two, as in "1ms to 1s" */
};

/* Large, and it points into itself. */
struct request {
    enum counter_mode mode;
    bool may_rotate;
    bool is_stock; /* one shipped group, with nothing that the user could leave out */
    uint64_t interval_ns;
    unsigned group_count;
    struct group groups[REQUEST_GROUP_LIMIT];
    bool is_shipped[REQUEST_GROUP_LIMIT];
    struct metric_names { /* by the vendor's names */
        unsigned count;
        const char *names[METRIC_NAME_LIMIT];
        char text[8192];
    } metrics;
};

/* Rejects each bad setting, and then leaves the mode off and returns false. It needs no device. */
bool counter_request_read(struct request *request, const struct counter_rules *rules,
                          const struct group_shelf *shelf, const pmtap_host *host);

/* The names that the options "counters" and "groups" take. */
void counter_request_list(const struct counter_rules *rules, const struct group_shelf *shelf,
                          const char *key, pmtap_offer offer, void *listener);

#endif
