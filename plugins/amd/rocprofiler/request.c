#include "request.h"

#include <string.h>
#include <strings.h>

#define DEFAULT_GROUP "speed-of-light"

enum { SHORTEST_INTERVAL_NS = 1000000, LONGEST_INTERVAL_NS = 1000000000 };

static const struct {
    const char *name, *help;
} modes[] = {
    [COUNTERS_OFF] = {"off", "no hardware counters"},
    [COUNTERS_SAMPLING] = {"sampling", "the whole device, over time"},
    [COUNTERS_KERNEL] = {"kernel", "each kernel; they run one at a time"},
};

static const struct group_shelf any_chip = {"amd", (const char *const[]){"gfx942", "gfx90a", NULL},
                                            NULL};

enum counter_mode request_mode(const char *text)
{
    for (enum counter_mode mode = COUNTERS_SAMPLING; text && mode <= COUNTERS_KERNEL; mode++) {
        if (strcasecmp(text, modes[mode].name) == 0)
            return mode;
    }
    return COUNTERS_OFF;
}

void request_list(const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "groups") == 0)
        group_offer(&any_chip, offer, listener);
    for (size_t i = 0; strcmp(key, "counters") == 0 && i < sizeof modes / sizeof *modes; i++)
        offer(listener, modes[i].name, modes[i].help);
}

static bool reject(const pmtap_host *host, const char *key, const char *reason, const char *word)
{
    host->reject(host, key, reason, word);
    return false;
}

static bool read_groups(struct request *request, const pmtap_host *host)
{
    const char *list = host->option(host, "groups");
    char name[GROUP_PATH_SIZE];
    bool is_good = true;
    if (!list[strspn(list, NAME_SEPARATORS)] && !request->metrics.count)
        list = DEFAULT_GROUP;
    while (group_next_name(&list, name)) {
        if (request->group_count == REQUEST_GROUP_LIMIT)
            return reject(host, "groups", "there are more than 8 groups", NULL);
        request->is_shipped[request->group_count] = !group_is_path(name);
        is_good &= group_load_or_reject(&request->groups[request->group_count++], &any_chip, name,
                                        host, "groups");
    }
    return is_good;
}

/* Counters that were named and then silently not collected would cost the user a run. */
static bool check_off(const pmtap_host *host)
{
    static const char *const keys[] = {"groups", "metrics"};
    const char *given = host->option(host, "counters");
    if (strcasecmp(given, modes[COUNTERS_OFF].name) != 0)
        return reject(host, "counters", "expected off, sampling or kernel, and not", given);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (*host->option(host, keys[i]))
            return reject(host, keys[i], "this needs amd.counters = sampling or kernel", NULL);
    }
    return true;
}

bool request_read(struct request *request, const pmtap_host *host)
{
    request->mode = request_mode(host->option(host, "counters"));
    request->may_rotate = host->option_number(host, "rotate");
    request->interval_ns = host->option_number(host, "counter_interval");
    request->group_count = request->metrics.count = 0;
    if (request->mode == COUNTERS_OFF)
        return check_off(host);
    bool is_good = metric_names_read(&request->metrics, host);
    is_good &= read_groups(request, host);
    if (request->interval_ns < SHORTEST_INTERVAL_NS || request->interval_ns > LONGEST_INTERVAL_NS)
        is_good = reject(host, "counter_interval", "expected 1ms to 1s", NULL);
    if (!is_good)
        request->mode = COUNTERS_OFF;
    return is_good;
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
