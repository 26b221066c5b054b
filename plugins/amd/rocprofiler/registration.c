#include "registration.h"

#include "counters.h"
#include "device_tracing.h"
#include "kernels.h"
#include "library.h"
#include "plugin_files.h"
#include "records.h"
#include "sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TOOLS_VARIABLE "ROCP_TOOL_LIBRARIES"
#define MODE_VARIABLE "PMTAP_AMD_COUNTERS"
#define HOOK "/hooks/rocm.so"

static struct services services;
static atomic_bool is_configured, is_settled;
static const struct registrant *_Atomic joined;

static void settle(void)
{
    is_settled = true; /* publishes `services` */
    const struct registrant *registrant = joined;
    if (registrant && registrant->is_tracing)
        registrant->on_ready();
}

static bool set_up_tracing(struct problem *problem)
{
    return library_load("", problem) && agents_learn(problem) && kernels_listen(problem) &&
           SDK_CALL(problem, create_context, &services.context) &&
           records_configure(services.context, problem);
}

/* Merely setting counters up can serialise kernels or lock devices. So before pmtap has read its
 * settings, the environment decides. */
static int initialize(void (*finalize_early)(struct sdk_client), void *unused)
{
    (void)finalize_early, (void)unused;
    const struct registrant *registrant = joined;
    struct problem problem;
    if (registrant && !registrant->is_tracing)
        return 0;
    services.mode = registrant ? registrant->mode : request_mode(secure_getenv(MODE_VARIABLE));
    if (!set_up_tracing(&problem))
        services.of_tracing = problem;
    else if ((services.mode == COUNTERS_KERNEL &&
              !counters_configure(services.context, &problem)) ||
             (services.mode == COUNTERS_SAMPLING && !sampler_configure(&problem)))
        services.of_counters = problem;
    settle();
    return 0;
}

static void finalize(void *unused)
{
    (void)unused;
    const struct registrant *registrant = joined;
    if (registrant && registrant->is_tracing)
        registrant->on_finalize();
}

/* For hooks/rocm.so. Under the SDK's own name, a plugin that is linked into a program would make
 * every run of it load the SDK. */
__attribute__((visibility("default"))) sdk_configure pmtap_amd_configure;

struct sdk_tool *pmtap_amd_configure(uint32_t version, const char *version_text, uint32_t priority,
                                     struct sdk_client *client)
{
    static struct sdk_tool tool = {sizeof tool, initialize, finalize, NULL};
    (void)version_text, (void)priority;
    if (atomic_exchange(&is_configured, true))
        return NULL;
    if (!library_accepts(version / SDK_VERSIONS_PER_MAJOR, version % SDK_VERSIONS_PER_MAJOR / 100,
                         &services.of_tracing)) {
        settle();
        return NULL;
    }
    client->name = "pmtap";
    return &tool;
}

/* Of a list with colons, the SDK takes only the entries that end in one. */
static bool lists_hook(const char *tools)
{
    return tools && strstr(tools, strchr(tools, ':') ? HOOK ":" : HOOK);
}

static bool attach(const pmtap_host *host, struct problem *problem)
{
    if (is_configured || lists_hook(secure_getenv(TOOLS_VARIABLE)))
        return library_reaches_driver(host, problem);
    return library_load_for_devices(host, problem) &&
           SDK_CALL(problem, force_configure, pmtap_amd_configure);
}

bool registration_join(const pmtap_host *host, const struct registrant *registrant,
                       struct problem *problem)
{
    joined = registrant;
    if (!registrant->is_tracing || attach(host, problem))
        return true;
    joined = NULL;
    return false;
}

const struct services *registration_services(void)
{
    return is_settled ? &services : NULL;
}

/* The SDK ends the program if it cannot load an entry. */
static bool find_hook(char hook[PATH_MAX], struct problem *problem)
{
    if (!plugin_hook("rocm.so", hook))
        return problem_set(problem, PMTAP_E_ABSENT, "install pmtap again",
                           "hooks/rocm.so is missing");
    return !strchr(hook, ':') ||
           problem_set(problem, PMTAP_E_UNSUPPORTED, "install pmtap elsewhere",
                       "the path of hooks/rocm.so has a colon");
}

/* A machine without the driver may be a login node, so only one with it can tell. */
static bool may_have_sdk(const pmtap_host *host, struct problem *problem)
{
    return !library_reaches_driver(host, problem) ||
           library_load(host->option(host, "rocprofiler"), problem);
}

/* Loading the SDK shuts out tools that come later, such as a framework's, so `auto` does not. */
void tracing_launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    group_anchor_paths(host, "amd", "groups", set, listener);
    if (request_mode(host->option(host, "counters")) != COUNTERS_OFF)
        set(listener, MODE_VARIABLE, host->option(host, "counters"));
    const char *others = getenv(TOOLS_VARIABLE);
    if ((host->flags & PMTAP_HOST_CHOSEN_BY_AUTO && !tracing_is_wanted(host)) || lists_hook(others))
        return;
    char hook[PATH_MAX], *tools;
    struct problem problem;
    if (!find_hook(hook, &problem) || !may_have_sdk(host, &problem)) {
        if (tracing_is_wanted(host))
            problem_log(&problem, host, "a program that starts HIP before pmtap is not traced");
        return;
    }
    bool needs_colon = others && *others && others[strlen(others) - 1] != ':';
    if (asprintf(&tools, "%s%s%s:", others ? others : "", needs_colon ? ":" : "", hook) < 0)
        return;
    set(listener, TOOLS_VARIABLE, tools);
    free(tools);
}
