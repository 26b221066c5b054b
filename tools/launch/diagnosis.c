#include "launch/diagnosis.h"

#include "console/say.h"
#include "launch/executable.h"
#include "settings.h"

#include <stdlib.h>
#include <sys/wait.h>

#define NOTHING "nothing was recorded: "

/* The static library leaves a variable's name in a program, and the shared one its own. */
static bool links_pmtap(const char *program)
{
    return executable_mentions(program, "PMTAP_OUTPUT") ||
           executable_mentions(program, "libpmtap.so");
}

static void explain_linked(const char *program, int wait_status)
{
    if (executable_changes_user(program))
        cli_fail(NOTHING "%s is set-user-id or set-group-id, and so ignores pmtap's settings; run "
                         "a copy without that bit",
                 program);
    else if (WIFSIGNALED(wait_status) && pmtap_is_word(pmtap_settings.arena_dir, "none"))
        cli_fail(NOTHING "%s was killed before its first flush; set arena_dir to keep the data of "
                         "a killed program",
                 program);
    else
        cli_fail(NOTHING "%s links pmtap, but %s before its first PMTAP_BEGIN or other event, "
                         "unless a message above says otherwise; check that it gets that far",
                 program, WIFSIGNALED(wait_status) ? "was killed" : "ended");
}

static void advise(const struct lines *hooks)
{
    char *names = string_format("%s", "");
    for (size_t i = 0; i < hooks->count; i++)
        string_append(&names, "%s%s", i ? ", " : "", hooks->items[i]);
    cli_fail("mark regions with PMTAP_BEGIN and PMTAP_END from pmtap.h, link libpmtap.a, and do "
             "not define PMTAP_DISABLE; a launcher must pass on the PMTAP_* variables%s%s",
             hooks->count ? " and " : "", names);
    if (hooks->count)
        cli_fail("without regions, a program records only once it uses a device whose driver "
                 "heeds %s; pmtap doctor says which devices work here",
                 names);
    free(names);
}

void explain_no_recording(const char *program, int wait_status, const struct lines *hooks,
                          bool has_chosen_hooks)
{
    enum executable_kind kind = executable_kind(program);
    if (kind != EXECUTABLE_SCRIPT && links_pmtap(program)) {
        explain_linked(program, wait_status);
    } else if (has_chosen_hooks) {
        cli_fail(NOTHING "no hook saw anything in %s, or in what it started", program);
    } else {
        cli_fail(NOTHING "%s %s, and nothing that it started recorded for this run", program,
                 kind == EXECUTABLE_UNKNOWN  ? "has no regions"
                 : kind == EXECUTABLE_SCRIPT ? "is a script"
                                             : "does not link pmtap");
        advise(hooks);
    }
}
