#include "check/trial.h"

#include "check/call.h"
#include "check/heap.h"
#include "check/host.h"
#include "check/life.h"
#include "check/load.h"
#include "check/unopened.h"
#include "settings.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONG_TEXT_SIZE = 3000 };

static const char *const circumstances[BAD_VALUE + 1] = {
    [CANCELLED] = "when close comes straight after open",
    [BY_AUTO] = "when chosen by auto",
    [NO_MEMORY] = "when reserve returns null",
    [FULL_TABLES] = "when the tables are full: ids are 0 and add_slot fails",
    [FULL_TIMELINE] = "when emit returns PMTAP_E_FULL",
    [NOT_RECORDING] = "when emit returns PMTAP_E_GONE",
};

/* Values of the right type, since the host refuses others. Taken for a path, no text can name a
 * file; taken for a size, no number can be allocated. Null if there are no more. */
static const char *bad_value(uint32_t type, uint32_t which)
{
    static char long_text[LONG_TEXT_SIZE] = "/dev/null/";
    size_t length = strlen(long_text);
    memset(long_text + length, 'x', sizeof long_text - 1 - length);
    const char *const values[PMTAP_OPTION_DURATION + 1][BAD_VALUES_PER_OPTION] = {
        [PMTAP_OPTION_TEXT] = {"", "/dev/null/%s%s%s,,", long_text},
        [PMTAP_OPTION_COUNT] = {"0", "1000000000000000"},
        [PMTAP_OPTION_BYTES] = {"0", "1000000000000000"},
        [PMTAP_OPTION_DURATION] = {"0", "1000000h"},
    };
    return values[type][which];
}

static bool set_bad_value(uint32_t variant)
{
    const pmtap_option *option = &backend->options[variant / BAD_VALUES_PER_OPTION];
    const char *value = bad_value(option->type, variant % BAD_VALUES_PER_OPTION);
    if (!value)
        return false;
    char *setting = string_format("%s.%s=%s", backend->name, option->key, value);
    pmtap_config_read_flag(setting);
    snprintf(ledger->trial.circumstance, sizeof ledger->trial.circumstance, "with %.80s%s", setting,
             strlen(setting) > 80 ? "..." : "");
    free(setting);
    return true;
}

static void read_settings(const struct lines *settings)
{
    pmtap_remember_stderr();
    for (size_t i = 0; i < settings->count; i++)
        pmtap_config_read_flag(settings->items[i]);
    pmtap_settings_apply();
    pmtap_plugins_check_keys();
    ledger->has_bad_settings |= pmtap_config_errors() != 0;
}

static void play(struct trial trial)
{
    if (circumstances[trial.situation])
        snprintf(ledger->trial.circumstance, sizeof ledger->trial.circumstance, "%s",
                 circumstances[trial.situation]);
    host_prepare(trial);
    if (trial.situation == UNOPENED) {
        unopened_try_all();
    } else if (trial.situation == BAD_VALUE) {
        if (!set_bad_value(trial.variant))
            return;
        unopened_check();
        life_live(BAD_VALUE);
    } else if (trial.situation != TABLE) {
        life_live(trial.situation);
    }
}

_Noreturn void trial_run(const struct request *request, struct trial trial)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    manners_capture_stdout();
    heap_prepare();
    calls_watch_for_death();
    ledger->is_usable = load_plugin(request->path);
    if (ledger->is_usable) {
        read_settings(&request->settings);
        play(trial);
    }
    ledger->trial.has_finished = true;
    struct call call;
    call_enter(&call, IN_EXIT);
    exit(EXIT_SUCCESS);
}

pid_t trial_fork(void)
{
    pid_t child = fork();
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

/* _exit, a sanitizer or an overflowing stack leave no word of the thread. */
static enum callback place_of_death(void)
{
    struct progress *trial = &ledger->trial;
    if (trial->has_died_in_thread)
        return trial->died_in;
    for (const struct lane *lane = trial->lanes; lane < trial->lanes + LANE_LIMIT; lane++)
        if (lane->callback)
            return lane->callback;
    return IN_NOTHING;
}

void trial_judge_end(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        breach(FAULT, "crash", place_of_death(), "it killed the process: %s",
               strsignal(WTERMSIG(wait_status)));
    else if (!ledger->trial.has_finished || WEXITSTATUS(wait_status))
        breach(FAULT, "exit", place_of_death(),
               "it ended the process with status %d; log the reason and return instead",
               WEXITSTATUS(wait_status));
    ledger->trial.has_finished = ledger->trial.has_died_in_thread = false;
}
