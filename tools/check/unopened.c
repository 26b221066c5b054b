#include "check/unopened.h"

#include "check/call.h"
#include "check/descriptors.h"
#include "check/host.h"
#include "check/load.h"

#include <string.h>

/* The host passes its listener on, and needs it back. */
static char listener;

#define CALL_WITHOUT_TRACE(callback, statement)                                          \
    do {                                                                                 \
        struct descriptors descriptors_;                                                 \
        descriptors_list(&descriptors_);                                                 \
        CALL(callback, statement);                                                       \
        descriptors_expect_closed(&descriptors_, callback, "close it before returning"); \
    } while (0)

static void take_name(void *given, const char *name, const char *help)
{
    (void)help;
    if (given != &listener || !name || !*name)
        breach(FAULT, "service", call_current(), "each offer needs the listener and a name");
}

static void take_variable(void *given, const char *name, const char *value)
{
    take_name(given, name, NULL);
    if (!value || (name && strchr(name, '=')))
        breach(FAULT, "service", IN_LAUNCH, "give a variable's name and its value apart");
}

static void take_verdict(void *given, const char *feature, int status, const char *detail,
                         const char *cure)
{
    (void)cure;
    take_name(given, feature, NULL);
    if (status < 0 && (!detail || !*detail))
        breach(FAULT, "reason", IN_DIAGNOSE, "a feature fails and no detail says why");
    else if (status < 0 && feature)
        remark(NOTE, "its diagnosis of %s: %s", feature, detail);
}

bool unopened_check(void)
{
    int status = PMTAP_OK;
    struct said before = host_heard();
    if (backend->check)
        CALL_WITHOUT_TRACE(IN_CHECK, status = backend->check(host));
    bool has_rejected = host_heard().rejections != before.rejections;
    if (has_rejected != (status == PMTAP_E_CONFIG))
        breach(FAULT, "reason", IN_CHECK, "%s",
               has_rejected ? "it rejected a setting, so it must return PMTAP_E_CONFIG"
                            : "it returned PMTAP_E_CONFIG and named no setting; call host->reject");
    host_expect_reason(before, IN_CHECK, status);
    return !has_rejected;
}

/* A reason that an earlier callback gave will do. */
static void list(const char *key)
{
    int status;
    CALL_WITHOUT_TRACE(IN_LIST, status = backend->list(host, key, take_name, &listener));
    host_expect_reason((struct said){0}, IN_LIST, status);
}

void unopened_try_all(void)
{
    if (!unopened_check()) {
        ledger->has_bad_settings = !has_breach(FAULT, "service", IN_CHECK);
        return;
    }
    if (backend->list) {
        list("devices");
        list("no_such_key");
        for (uint32_t i = 0; i < ledger->option_count; i++)
            list(backend->options[i].key);
    }
    if (backend->diagnose)
        CALL_WITHOUT_TRACE(IN_DIAGNOSE, backend->diagnose(host, take_verdict, &listener));
    if (backend->launch)
        CALL_WITHOUT_TRACE(IN_LAUNCH, backend->launch(host, take_variable, &listener));
}
