#include "counter_request.h"

#include <stdio.h>
#include <string.h>

#define DEFAULT_GROUP "speed-of-light"
#define SEPARATORS ", \t"

static bool reject(const pmtap_host *host, const char *key, const char *reason)
{
    host->reject(host, key, reason, NULL);
    return false;
}

static bool read_metrics(struct metric_names *list, const pmtap_host *host)
{
    char *rest = NULL, *text = list->text;
    if (snprintf(text, sizeof list->text, "%s", host->option(host, "metrics")) >=
        (int)sizeof list->text)
        return reject(host, "metrics", "the list is too long");
    for (char *name; (name = strtok_r(text, SEPARATORS, &rest)); text = NULL) {
        if (list->count == METRIC_NAME_LIMIT)
            return reject(host, "metrics", "there are more than 64 metrics");
        list->names[list->count++] = name;
    }
    return true;
}

static bool read_groups(struct request *request, const struct group_shelf *shelf,
                        const pmtap_host *host)
{
    const char *list = host->option(host, "groups");
    char name[GROUP_PATH_SIZE];
    bool is_good = true;
    if (!list[strspn(list, SEPARATORS)] && !request->metrics.count)
        list = DEFAULT_GROUP;
    while (group_next_name(&list, name)) {
        if (request->group_count == REQUEST_GROUP_LIMIT)
            return reject(host, "groups", "there are more than 8 groups");
        request->is_shipped[request->group_count] = !group_is_path(name);
        is_good &= group_load_or_reject(&request->groups[request->group_count++], shelf, name, host,
                                        "groups");
    }
    return is_good;
}

static bool check_interval(uint64_t interval_ns, const struct counter_rules *rules,
                           const pmtap_host *host)
{
    char reason[128];
    if (interval_ns >= rules->shortest_interval_ns && interval_ns <= rules->longest_interval_ns)
        return true;
    snprintf(reason, sizeof reason, "%s.counter_interval must be from %s, not",
             rules->modes.backend, rules->intervals);
    host->reject(host, "counter_interval", reason, host->option(host, "counter_interval"));
    return false;
}

bool counter_request_read(struct request *request, const struct counter_rules *rules,
                          const struct group_shelf *shelf, const pmtap_host *host)
{
    request->mode = counter_mode_named(&rules->modes, host->option(host, "counters"));
    request->may_rotate = host->option_number(host, "rotate");
    request->interval_ns = host->option_number(host, "counter_interval");
    request->group_count = request->metrics.count = 0;
    if (request->mode == COUNTERS_OFF)
        return counter_mode_check(&rules->modes, host);
    bool is_good = read_metrics(&request->metrics, host);
    is_good &= read_groups(request, shelf, host);
    is_good &= check_interval(request->interval_ns, rules, host);
    request->is_stock = request->group_count == 1 && request->is_shipped[0] &&
                        !request->metrics.count && request->may_rotate;
    if (!is_good)
        request->mode = COUNTERS_OFF;
    return is_good;
}

void counter_request_list(const struct counter_rules *rules, const struct group_shelf *shelf,
                          const char *key, pmtap_offer offer, void *listener)
{
    if (strcmp(key, "groups") == 0)
        group_offer(shelf, offer, listener);
    else if (strcmp(key, "counters") == 0)
        counter_modes_offer(&rules->modes, offer, listener);
}
