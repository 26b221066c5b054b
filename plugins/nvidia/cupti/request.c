#include "request.h"

#include <string.h>
#include <strings.h>

#define DEFAULT_GROUP "speed-of-light"

enum { SHORTEST_INTERVAL_NS = 100000, LONGEST_INTERVAL_NS = 100000000 };

static const struct {
    const char *name, *help;
} modes[] = {
    [COUNTERS_OFF] = {"off", "no hardware counters"},
    [COUNTERS_SAMPLING] = {"sampling", "the whole device, over time"},
    [COUNTERS_KERNEL] = {"kernel", "each kernel; they run one at a time"},
    [COUNTERS_REGION] = {"region", "the work that each region launches"},
};

enum counter_mode request_mode(const pmtap_host *host)
{
    for (enum counter_mode mode = COUNTERS_SAMPLING; mode <= COUNTERS_REGION; mode++) {
        if (strcasecmp(host->option(host, "counters"), modes[mode].name) == 0)
            return mode;
    }
    return COUNTERS_OFF;
}

static struct group_shelf shelf_of(enum counter_mode mode)
{
    static const char *const sampling[] = {"sampling", NULL}, *const ranges[] = {"ranges", NULL};
    return (struct group_shelf){"nvidia", mode == COUNTERS_SAMPLING ? sampling : ranges, NULL};
}

void request_list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    struct group_shelf shelf = shelf_of(request_mode(host));
    if (strcmp(key, "groups") == 0)
        group_offer(&shelf, offer, listener);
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
    struct group_shelf shelf = shelf_of(request->mode);
    const char *list = host->option(host, "groups");
    char name[GROUP_PATH_SIZE];
    bool is_good = true;
    if (!list[strspn(list, NAME_SEPARATORS)] && !request->metrics.count)
        list = DEFAULT_GROUP;
    while (group_next_name(&list, name)) {
        if (request->group_count == REQUEST_GROUP_LIMIT)
            return reject(host, "groups", "there are more than 8 groups", NULL);
        is_good &= group_load_or_reject(&request->groups[request->group_count++], &shelf, name,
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
        return reject(host, "counters", "expected off, sampling, kernel or region, and not", given);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        if (*host->option(host, keys[i]))
            return reject(host, keys[i], "this needs nvidia.counters = sampling, kernel or region",
                          NULL);
    }
    return true;
}

bool request_read(struct request *request, const pmtap_host *host)
{
    request->mode = request_mode(host);
    request->may_rotate = host->option_number(host, "rotate") && request->mode != COUNTERS_SAMPLING;
    request->interval_ns = host->option_number(host, "counter_interval");
    request->group_count = request->metrics.count = 0;
    if (request->mode == COUNTERS_OFF)
        return check_off(host);
    bool is_good = metric_names_read(&request->metrics, host);
    is_good &= read_groups(request, host);
    if (request->interval_ns < SHORTEST_INTERVAL_NS || request->interval_ns > LONGEST_INTERVAL_NS)
        is_good = reject(host, "counter_interval", "expected 100us to 100ms", NULL);
    request->is_stock = request->group_count == 1 && !request->metrics.count &&
                        !strpbrk(host->option(host, "groups"), "/.") &&
                        host->option_number(host, "rotate");
    if (!is_good)
        request->mode = COUNTERS_OFF;
    return is_good;
}
