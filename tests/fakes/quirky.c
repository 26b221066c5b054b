/* A backend for the commands that ask backends without opening them. It is named after its file, so
 * that copies are different backends.
 *
 *   QUIRK_<name>   "hang", "crash" or "babble", a space, and the callback (or "entry") that does so
 *   QUIRKY_NAME    launch adds QUIRKY_VALUE to this variable
 *   QUIRKY_MUTE    it has no diagnose */
#include <dlfcn.h>
#include <pmtap_plugin.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EVENT_COUNT = 3000 };

static char own_name[32];

static bool is_told_to(const char *action, const char *place)
{
    char variable[64], order[64];
    snprintf(variable, sizeof variable, "QUIRK_%s", own_name);
    snprintf(order, sizeof order, "%s %s", action, place);
    const char *given = getenv(variable);
    return given && strcmp(given, order) == 0;
}

static void misbehave(const char *place)
{
    while (is_told_to("hang", place))
        pause();
    while (is_told_to("babble", place))
        puts("on and on");
    if (is_told_to("crash", place)) {
        fputs("last words\n", stderr);
        raise(SIGKILL);
    }
}

static int check(const pmtap_host *host)
{
    misbehave("check");
    const char *events = host->option(host, "events");
    if (strcmp(events, "absent") == 0) {
        host->log(host, PMTAP_E_ABSENT, "no device");
        return PMTAP_E_ABSENT;
    }
    if (strncmp(events, "event", strlen("event")) == 0)
        return PMTAP_OK;
    host->reject(host, "events", "unknown event", events);
    return PMTAP_E_CONFIG;
}

static int list(const pmtap_host *host, const char *key, pmtap_offer offer, void *listener)
{
    (void)host;
    misbehave(key);
    if (strcmp(key, "devices") == 0 && !is_told_to("lack", key))
        offer(listener, "card \"0\"\033[2J\xff", NULL);
    if (strcmp(key, "groups") == 0)
        offer(listener, "roofline", "Arithmetic\nor memory");
    for (int i = 0; i < EVENT_COUNT && strcmp(key, "events") == 0; i++) {
        char name[32];
        snprintf(name, sizeof name, "event%d", i);
        offer(listener, name, NULL);
    }
    return PMTAP_OK;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    tell(listener, "library", PMTAP_OK, NULL, NULL);
    misbehave("diagnose");
    tell(listener, "device", PMTAP_E_ABSENT, "no \"card\"\033[2J", "plug one in");
}

static void launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    (void)host;
    const char *name = getenv("QUIRKY_NAME"), *more = getenv("QUIRKY_VALUE");
    const char *before = name ? getenv(name) : NULL;
    char *value;
    if (name && asprintf(&value, "%s%s", before ? before : "", more ? more : own_name) >= 0) {
        set(listener, name, value);
        free(value);
    }
    misbehave("launch");
}

const pmtap_backend *PMTAP_PLUGIN_ENTRY(uint32_t host_abi_major)
{
    static const pmtap_option options[] = {{"events", PMTAP_OPTION_TEXT, "event0", "What to count"},
                                           {"groups", PMTAP_OPTION_TEXT, NULL, NULL},
                                           {"interval", PMTAP_OPTION_DURATION, "1s", "How often"},
                                           {0}};
    static pmtap_backend backend = {.size = sizeof backend,
                                    .abi_major = PMTAP_ABI_MAJOR,
                                    .name = own_name,
                                    .version = "7",
                                    .options = options,
                                    .check = check,
                                    .list = list,
                                    .launch = launch};
    (void)host_abi_major;
    Dl_info self;
    dladdr(own_name, &self);
    sscanf(strrchr(self.dli_fname, '/'), "/%31[^.]", own_name);
    backend.diagnose = getenv("QUIRKY_MUTE") ? NULL : diagnose;
    misbehave("entry");
    return &backend;
}
