#include "counter_mode.h"

#include <stdio.h>
#include <strings.h>

static const char *const names[] = {[COUNTERS_OFF] = "off",
                                    [COUNTERS_SAMPLING] = "sampling",
                                    [COUNTERS_KERNEL] = "kernel",
                                    [COUNTERS_REGION] = "region"};

enum counter_mode counter_mode_named(const struct counter_modes *modes, const char *text)
{
    for (enum counter_mode mode = COUNTERS_SAMPLING; text && mode <= COUNTERS_REGION; mode++) {
        if (modes->help[mode] && strcasecmp(text, names[mode]) == 0)
            return mode;
    }
    return COUNTERS_OFF;
}

void counter_modes_offer(const struct counter_modes *modes, pmtap_offer offer, void *listener)
{
    offer(listener, names[COUNTERS_OFF], "no hardware counters");
    for (enum counter_mode mode = COUNTERS_SAMPLING; mode <= COUNTERS_REGION; mode++) {
        if (modes->help[mode])
            offer(listener, names[mode], modes->help[mode]);
    }
}

/* Counters that were named and then silently not collected would cost the user a run. */
bool counter_mode_check(const struct counter_modes *modes, const pmtap_host *host)
{
    static const char *const keys[] = {"groups", "metrics"};
    const char *given = host->option(host, "counters");
    char reason[128];
    if (counter_mode_named(modes, given) != COUNTERS_OFF)
        return true;
    if (strcasecmp(given, names[COUNTERS_OFF]) != 0) {
        snprintf(reason, sizeof reason, "%s.counters must be off or %s, not", modes->backend,
                 modes->names);
        host->reject(host, "counters", reason, given);
        return false;
    }
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        const char *list = host->option(host, keys[i]);
        if (!list || !*list)
            continue;
        snprintf(reason, sizeof reason, "this needs %s.counters = %s", modes->backend,
                 modes->names);
        host->reject(host, keys[i], reason, NULL);
        return false;
    }
    return true;
}
