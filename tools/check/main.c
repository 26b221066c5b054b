/* The program behind `pmtap check-plugin`: runs each trial in a child, and watches for hangs. It is
 * apart from the command because it replaces malloc and open. */
#include "check/ledger.h"
#include "check/trial.h"
#include "clock.h"
#include "console/output.h"
#include "system.h"
#include "value.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define COMMAND "check-plugin"

enum { RESERVATIONS_TO_FAIL = 8, GLANCE_NS = 20000000 };

#ifdef PMTAP_SANITIZED
/* A plugin's memory lasts as long as its process, and a child of fork may start threads. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:allocator_may_return_null=1";
}

const char *__tsan_default_options(void)
{
    return "die_after_fork=0:atexit_sleep_ms=0:allocator_may_return_null=1";
}
#endif

/* The call that has lasted longest or, if there is none, the latest return. */
static struct lane longest_wait(uint64_t began_ns)
{
    struct lane longest = {IN_NOTHING, began_ns};
    for (struct lane *each = ledger->trial.lanes; each < ledger->trial.lanes + LANE_LIMIT; each++) {
        struct lane lane = {.callback = pmtap_acquire(&each->callback)};
        lane.since_ns = pmtap_load(&each->since_ns);
        if (lane.callback ? !longest.callback || lane.since_ns < longest.since_ns
                          : !longest.callback && lane.since_ns > longest.since_ns)
            longest = lane;
    }
    return longest;
}

static void supervise(pid_t child, const sigset_t *ended, uint64_t timeout_ns)
{
    int status = 0;
    for (uint64_t began_ns = pmtap_now_ns(); waitpid(child, &status, WNOHANG) == 0;) {
        struct lane longest = longest_wait(began_ns);
        if (pmtap_elapsed(longest.since_ns, pmtap_now_ns()) > timeout_ns) {
            kill(child, SIGKILL);
            waitpid(child, NULL, 0);
            breach(FAULT, "hang", longest.callback,
                   "it did not return within %g s; wait for nothing without a limit, or raise "
                   "--timeout if it is only slow",
                   (double)timeout_ns / PMTAP_SECOND);
            remark(UNCHECKED, "all that would have followed the hang");
            ledger->has_hung = true;
            return;
        }
        sigtimedwait(ended, NULL, &(struct timespec){0, GLANCE_NS});
    }
    trial_judge_end(status);
}

static void try(const struct request *request, enum situation situation, uint32_t variant)
{
    if (situation != TABLE && (!ledger->is_usable || ledger->has_bad_settings || ledger->has_hung))
        return;
    sigset_t ended, before;
    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, &before);
    memset(&ledger->trial, 0, sizeof ledger->trial);
    pid_t child = trial_fork();
    if (child < 0)
        exit(cli_fail("cannot start a process: %s", strerror(errno)));
    if (child > 0)
        supervise(child, &ended, request->timeout_ns);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (child == 0)
        trial_run(request, (struct trial){situation, variant});
}

static void try_all(const struct request *request)
{
    try(request, TABLE, 0);
    try(request, UNOPENED, 0);
    try(request, ORDINARY, 0);
    for (uint32_t given = 0; given < ledger->reservations && given < RESERVATIONS_TO_FAIL; given++)
        try(request, NO_MEMORY, given);
    if (ledger->flags & PMTAP_BACKEND_AUTO)
        try(request, BY_AUTO, 0);
    try(request, FULL_TABLES, 0);
    if (ledger->has_opened) {
        try(request, CANCELLED, 0);
        try(request, FULL_TIMELINE, 0);
        try(request, NOT_RECORDING, 0);
    }
    for (uint32_t variant = 0; variant < ledger->option_count * BAD_VALUES_PER_OPTION; variant++)
        try(request, BAD_VALUE, variant);
}

static int check(struct request *request, const char *file)
{
    static char path[PMTAP_PATH_SIZE];
    if (access(file, R_OK) != 0 || !pmtap_absolute_path(file, path))
        return cli_fail("cannot read %s: %s", file, strerror(errno));
    if (!ledger_create())
        return cli_fail("cannot map memory: %s", strerror(errno));
    request->path = path;
    snprintf(ledger->title, sizeof ledger->title, "%s", basename(file));
    signal(SIGCHLD, SIG_DFL);
    try_all(request);
    if (ledger->has_bad_settings)
        return cli_misuse(COMMAND, "the settings are wrong, so the plugin was not checked");
    struct output standard;
    output_open(&standard, NULL);
    bool conforms = ledger_print();
    return output_close(&standard) == STATUS_OK && conforms ? STATUS_OK : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    enum { PLUGIN = 1, TIMEOUT, FIRST_SETTING };
    static struct request request;
    output_hold_standard();
    if (argc < FIRST_SETTING ||
        !pmtap_parse_value(PMTAP_OPTION_DURATION, argv[TIMEOUT], &request.timeout_ns))
        return cli_misuse(COMMAND, "this program is started by pmtap " COMMAND);
    for (int i = FIRST_SETTING; i < argc; i++)
        lines_add(&request.settings, "%s", argv[i]);
    return check(&request, argv[PLUGIN]);
}
