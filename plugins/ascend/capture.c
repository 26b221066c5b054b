#include "capture.h"

#include "device_clock.h"
#include "devices.h"
#include "error_text.h"
#include "hook.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHOOSE_ANOTHER "set ascend.counter_dir"

/* Leaves room for our name, and for those that aclprof makes below it. */
static char parent[PATH_MAX - 512];

bool capture_choose_parent(const pmtap_host *host, struct problem *problem)
{
    const char *given = host->option(host, "counter_dir");
    char here[PATH_MAX] = "";
    if (!*given)
        given = host->output;
    if (*given != '/' && !getcwd(here, sizeof here))
        return problem_set(problem, PMTAP_E_FAILED, CHOOSE_ANOTHER,
                           "the working directory is unknown: %s", error_text(errno));
    int length = snprintf(parent, sizeof parent, "%s%s%s", here, *here ? "/" : "", given);
    return length < (int)sizeof parent ||
           problem_set(problem, PMTAP_E_FAILED, CHOOSE_ANOTHER, "the directory's path is too long");
}

/* Ranks race here, so only the last step's error counts. */
bool capture_make_directory(char path[PATH_MAX], struct problem *problem)
{
    char node[HOST_NAME_MAX + 1] = "";
    gethostname(node, sizeof node - 1);
    node[strspn(node, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-")] = '\0';
    snprintf(path, PATH_MAX, "%s/aclprof-%s-%d-XXXXXX", parent, node, (int)getpid());
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    return mkdtemp(path) ||
           problem_set(problem, errno == EACCES ? PMTAP_E_DENIED : PMTAP_E_FAILED, CHOOSE_ANOTHER,
                       "cannot make a directory in %.300s: %s", parent, error_text(errno));
}

void capture_describe(const pmtap_host *host, const char *path, const char *group, uint64_t devices)
{
    char lead[24], begin[24], step[24], ids[HOOK_DEVICE_LIMIT * sizeof ",127"] = "", *next = ids;
    snprintf(lead, sizeof lead, "%" PRId64, (int64_t)clock_window(host, 0).realtime_lead_ns);
    snprintf(begin, sizeof begin, "%" PRIu64, host->now_ns());
    snprintf(step, sizeof step, "%" PRIu64, host->step(host));
    for (uint32_t index = 0; index < HOOK_DEVICE_LIMIT; index++) {
        int logic_id = devices >> index & 1 ? devices_logic_id(index) : -1;
        if (logic_id >= 0)
            next += snprintf(next, sizeof ",127", "%s%d", next > ids ? "," : "", (uint8_t)logic_id);
    }
    const pmtap_attribute attributes[] = {
        {"format", "aclprof"}, {"metrics", group}, {"realtime_lead_ns", lead},
        {"begin_ns", begin},   {"step", step},     {"devices", ids},
        {NULL, NULL}};
    host->define(host, "file", path, 0, attributes);
}
