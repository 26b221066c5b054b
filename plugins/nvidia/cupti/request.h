/* The hardware counters that the settings ask for. */
#ifndef PMTAP_NVIDIA_REQUEST_H
#define PMTAP_NVIDIA_REQUEST_H

#include "group.h"
#include "metric_names.h"

enum counter_mode { COUNTERS_OFF, COUNTERS_SAMPLING, COUNTERS_KERNEL, COUNTERS_REGION };

enum { REQUEST_GROUP_LIMIT = 8 };

/* Large, and it points into itself. */
struct request {
    enum counter_mode mode;
    bool may_rotate;
    bool is_stock; /* one shipped group, with nothing that the user could leave out */
    uint64_t interval_ns;
    unsigned group_count;
    struct group groups[REQUEST_GROUP_LIMIT];
    struct metric_names metrics;
};

/* Rejects each bad setting, and then leaves the mode off and returns false. */
bool request_read(struct request *request, const pmtap_host *host);

/* The names that the options "counters" and "groups" take. */
void request_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener);

/* Off if the setting is not a mode. */
enum counter_mode request_mode(const pmtap_host *host);

#endif
