#include "request.h"

static const struct counter_rules rules = {
    .modes = {"nvidia",
              "sampling, kernel or region",
              {[COUNTERS_SAMPLING] = "the whole device, over time",
               [COUNTERS_KERNEL] = "each kernel; they run one at a time",
               [COUNTERS_REGION] = "the work that each region launches"}},
    .shortest_interval_ns = 100000,
    .longest_interval_ns = 100000000,
    .intervals = "100us to 100ms"};

enum counter_mode request_mode(const pmtap_host *host)
{
    return counter_mode_named(&rules.modes, host->option(host, "counters"));
}

static struct group_shelf shelf_of(enum counter_mode mode)
{
    static const char *const sampling[] = {"sampling", NULL}, *const ranges[] = {"ranges", NULL};
    return (struct group_shelf){"nvidia", mode == COUNTERS_SAMPLING ? sampling : ranges, NULL};
}

void request_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    const struct group_shelf shelf = shelf_of(request_mode(host));
    counter_request_list(&rules, &shelf, key, offer, listener);
}

bool request_read(struct request *request, const pmtap_host *host)
{
    const struct group_shelf shelf = shelf_of(request_mode(host));
    const bool is_good = counter_request_read(request, &rules, &shelf, host);
    request->may_rotate &= request->mode != COUNTERS_SAMPLING;
    return is_good;
}
