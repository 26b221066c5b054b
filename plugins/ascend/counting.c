/* Has aclprof capture each of the schedule's windows. No call gives the counts to a program, so
 * `pmtap import` adds them to the recording afterwards. */
#include "aclprof.h"
#include "capture.h"
#include "devices.h"
#include "probe.h"
#include "runtime.h"
#include "session.h"
#include "telemetry.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define NOT_COUNTED "AI Core counters are missing"
#define SEPARATORS ", \t"

enum { TURN_LIMIT = 16 };

static struct {
    const pmtap_host *host;
    const struct counter_group *turns[TURN_LIMIT];
    unsigned turn_count, windows, captures;
    uint64_t devices;      /* of the window under way */
    uint64_t used_devices; /* of any capture */
    bool is_capturing, is_in_window, has_failed, has_had_phase;
} counting;

/* Settings --------------------------------------------------------------------------------- */

static bool read_groups(const pmtap_host *host)
{
    bool is_sound = true;
    counting.turn_count = 0;
    const char *text = host->option(host, "groups");
    while (*(text += strspn(text, SEPARATORS))) {
        char word[64];
        size_t length = strcspn(text, SEPARATORS);
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        text += length;
        const struct counter_group *group = counter_groups;
        while (group->name && strcasecmp(group->name, word) != 0)
            group++;
        if (group->name && counting.turn_count < TURN_LIMIT) {
            counting.turns[counting.turn_count++] = group;
            continue;
        }
        host->reject(host, "groups", group->name ? "more than 16 groups, at" : "unknown group",
                     word);
        is_sound = false;
    }
    if (!counting.turn_count && is_sound)
        counting.turns[counting.turn_count++] = counter_groups;
    return is_sound;
}

static int check(const pmtap_host *host)
{
    struct problem problem;
    if (!read_groups(host))
        return PMTAP_E_CONFIG;
    return aclprof_load(&problem) ? PMTAP_OK : problem_log(&problem, host, NOT_COUNTED);
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    struct problem verdict;
    struct survey survey;
    if (aclprof_load(&verdict)) {
        survey_take(&survey);
        verdict = survey.visible.problem;
        if (survey.visible.count)
            problem_set(&verdict, PMTAP_OK, NULL,
                        "with ascend.counters = kernel, then msprof and pmtap import");
    }
    problem_tell(&verdict, "counters", tell, listener);
}

static int open_counting(const pmtap_host *host)
{
    struct problem problem;
    counting.host = host;
    read_groups(host);
    if (!counting.turn_count)
        return PMTAP_E_CONFIG;
    if (aclprof_load(&problem) && capture_choose_parent(host, &problem))
        return PMTAP_OK;
    return problem_log(&problem, host, NOT_COUNTED);
}

/* Windows ---------------------------------------------------------------------------------- */

static void start(void)
{
    const struct counter_group *group = counting.turns[counting.windows % counting.turn_count];
    char path[PATH_MAX], effect[128];
    struct problem problem;
    if (capture_make_directory(path, &problem)) {
        probes_expect(LOADS_FALSE);
        counting.is_capturing = aclprof_start(path, counting.devices, group, &problem);
        if (!counting.is_capturing) {
            probes_expect(LOADS_TRUE);
            rmdir(path);
        }
    }
    if (!counting.is_capturing) {
        snprintf(effect, sizeof effect, "the AI Core counters of %s are missing", group->name);
        problem_log(&problem, counting.host, effect);
        counting.has_failed = true;
        return;
    }
    capture_describe(counting.host, path, group->name, counting.devices);
    counting.used_devices |= counting.devices;
    if (!counting.captures++)
        session_precede_exit_handlers();
}

static void stop(bool can_wait)
{
    struct problem problem;
    if (can_wait)
        runtime_synchronize(counting.host);
    if (!aclprof_stop(&problem))
        problem_log(&problem, counting.host, "a capture of counters may be incomplete");
    counting.is_capturing = false;
    probes_expect(LOADS_TRUE);
}

/* A capture is of fixed devices, so a change among them begins another. */
static void follow(const struct situation *now)
{
    uint64_t devices = now->state == PMTAP_PHASE_ACTIVE ? now->devices : 0;
    if (devices != counting.devices) {
        if (counting.is_capturing)
            stop(!now->is_last);
        counting.devices = devices;
        counting.is_in_window |= devices != 0;
        if (devices)
            start();
    }
    if (counting.is_in_window && now->state != PMTAP_PHASE_ACTIVE) {
        counting.is_in_window = false;
        counting.windows++;
    }
    counting.has_had_phase |= !now->is_last;
}

/* The devices are described last, when DCMI has told what they are. */
static void close_counting(void)
{
    const pmtap_host *host = counting.host;
    for (uint32_t index = 0; index < HOOK_DEVICE_LIMIT; index++) {
        if (counting.used_devices >> index & 1)
            devices_adopt(devices_logic_id(index));
    }
    if (counting.captures)
        host->log(host, PMTAP_OK,
                  "AI Core counters are in the aclprof-* directories; `pmtap import` adds them");
    if (counting.captures && counting.windows < counting.turn_count)
        host->log(host, PMTAP_E_ABSENT,
                  "some of ascend.groups were not captured: each takes a window of the schedule, "
                  "and there were too few");
    if (!counting.captures && !counting.has_failed && counting.has_had_phase)
        host->log(host, PMTAP_E_ABSENT,
                  NOT_COUNTED ": the process had no device in the schedule's active steps; without "
                              "`pmtap run`, it must select one before a window begins");
}

const struct mode counting_mode = {.check = check,
                                   .diagnose = diagnose,
                                   .open = open_counting,
                                   .follow = follow,
                                   .close = close_counting};
