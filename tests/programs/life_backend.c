/* A linked-in backend lets things happen at exact moments of start-up and finalize. */
#include "quiet_fork.h"

#include <pmtap_plugin.h>
#include <signal.h>

#include "life_scenario.h"

static void (*when_opening)(void), (*when_flushing)(void);
static pthread_t main_thread;

static int open_backend(const pmtap_host *host, void **self)
{
    (void)host;
    (void)self;
    if (when_opening)
        when_opening();
    return PMTAP_OK;
}

static void flush_backend(void *self)
{
    (void)self;
    if (when_flushing)
        when_flushing();
}

static const pmtap_backend *entry(uint32_t host_abi_major)
{
    static const pmtap_backend backend = {.size = sizeof backend,
                                          .abi_major = PMTAP_ABI_MAJOR,
                                          .name = "moments",
                                          .open = open_backend,
                                          .flush = flush_backend};
    return host_abi_major == PMTAP_ABI_MAJOR ? &backend : NULL;
}

static void start(void)
{
    static const pmtap_entry plugins[] = {entry, NULL};
    CHECK(pmtap_init_ex(&(pmtap_setup){.size = sizeof(pmtap_setup), .plugins = plugins}) == 0);
    repeat("work", 100);
}

static void leave(int unused_number)
{
    (void)unused_number;
    exit(7); // NOLINT(bugprone-signal-handler): unsafe, and what applications do
}

static void hang(void)
{
    for (;;)
        pause();
}

static void signal_main(void)
{
    pthread_kill(main_thread, SIGUSR1);
    hang();
}

static void exit_during_start(void)
{
    when_opening = signal_main;
    start();
}

static void exit_during_finalize(void)
{
    when_flushing = signal_main;
    start();
    pmtap_finalize();
}

static void *fork_and_record(void *unused)
{
    pid_t child = quiet_fork();
    if (child == 0) {
        call_everything();
        exit(0);
    }
    expect_success(child);
    return unused;
}

static void fork_on_another_thread(void)
{
    join(start_thread(fork_and_record, NULL));
}

static void fork_during_start(void)
{
    when_opening = fork_on_another_thread;
    start();
}

static void flush_hung_backend(void)
{
    when_flushing = hang;
    start();
    for (int i = 0; i < 1000; i++)
        CHECK(pmtap_flush() == PMTAP_E_BUSY);
}

static void end_main_beside_hung_backend(void)
{
    when_flushing = hang;
    start();
    pthread_exit(NULL);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"exit-in-start", exit_during_start},
                                                {"exit-in-finalize", exit_during_finalize},
                                                {"fork-in-start", fork_during_start},
                                                {"hung", flush_hung_backend},
                                                {"hung-main-exits", end_main_beside_hung_backend}};
    (void)argc;
    main_thread = pthread_self();
    signal(SIGUSR1, leave);
    return play(argv, scenarios, COUNT_OF(scenarios));
}
