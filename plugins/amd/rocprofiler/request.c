#include "request.h"

#include <string.h>

static const struct counter_rules rules = {
    .modes = {"amd",
              "sampling or kernel",
              {[COUNTERS_SAMPLING] = "the whole device, over time",
               [COUNTERS_KERNEL] = "each kernel; they run one at a time"}},
    .shortest_interval_ns = 1000000,
    .longest_interval_ns = 1000000000,
    .intervals = "1ms to 1s"};

static const struct group_shelf any_chip = {"amd", (const char *const[]){"gfx942", "gfx90a", NULL},
                                            NULL};

enum counter_mode request_mode(const char *text)
{
    return counter_mode_named(&rules.modes, text);
}

void request_list(const char *key, pmtap_offer offer, void *listener)
{
    counter_request_list(&rules, &any_chip, key, offer, listener);
}

bool request_read(struct request *request, const pmtap_host *host)
{
    return counter_request_read(request, &rules, &any_chip, host);
}

bool request_suit(struct request *request, const char *chip, struct problem *problem)
{
    const struct group_shelf shelf = {"amd", (const char *const[]){chip, NULL}, NULL};
    for (unsigned i = 0; i < request->group_count; i++) {
        struct group *group = &request->groups[i];
        char name[sizeof group->name];
        memcpy(name, group->name, sizeof name);
        int status = request->is_shipped[i] ? group_load(group, &shelf, name) : PMTAP_OK;
        if (status == PMTAP_E_ABSENT)
            return problem_set(problem, PMTAP_E_UNSUPPORTED,
                               "name counters in amd.metrics, or write a group",
                               "there is no group '%.200s' for %.100s", name, chip);
        if (status < 0)
            return problem_set(problem, status, NULL, "%.500s", group->error);
    }
    return true;
}
