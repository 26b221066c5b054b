/* The hardware counters that the settings ask for. */
#ifndef PMTAP_AMD_REQUEST_H
#define PMTAP_AMD_REQUEST_H

#include "group.h"
#include "metric_names.h"
#include "problem.h"

enum counter_mode { COUNTERS_OFF, COUNTERS_SAMPLING, COUNTERS_KERNEL };

enum { REQUEST_GROUP_LIMIT = 8 };

/* Large, and it points into itself. */
struct request {
    enum counter_mode mode;
    bool may_rotate;
    uint64_t interval_ns;
    unsigned group_count;
    struct group groups[REQUEST_GROUP_LIMIT];
    bool is_shipped[REQUEST_GROUP_LIMIT];
    struct metric_names metrics;
};

/* Rejects each bad setting, and then leaves the mode off and returns false. It needs no device. */
bool request_read(struct request *request, const pmtap_host *host);

/* Exchanges the shipped groups for those of a chip. */
bool request_suit(struct request *request, const char *chip, struct problem *problem);

/* The names that the options "counters" and "groups" take. */
void request_list(const char *key, pmtap_offer offer, void *listener);

/* Off if `text` is null or not a mode. */
enum counter_mode request_mode(const char *text);

#endif
