#include "keeper.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entry.h"
#include "thread.h"
#include "worker.h"

#define LOOK_INTERVAL_NS (50 * PMTAP_MILLISECOND)

static struct {
    uint32_t is_started, has_thread, is_stopped, has_main_exited;
    pthread_t thread;
    sigset_t signal_mask;
} keeper;

/* The task directory has a link for each thread, a main thread that has exited among them. */
static bool are_only_ours_left(void)
{
    enum { DIRECTORY_LINKS = 2, MAIN_AND_KEEPER = 2 };
    struct stat tasks;
    char target;
    if (stat("/proc/self/task", &tasks) != 0)
        return pmtap_load(&keeper.has_main_exited) && !pmtap_threads_attached();
    return tasks.st_nlink <= DIRECTORY_LINKS + MAIN_AND_KEEPER + pmtap_worker_count() &&
           readlink("/proc/self/exe", &target, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 &&
           tasks.st_nlink <= DIRECTORY_LINKS + MAIN_AND_KEEPER + pmtap_worker_count();
}

static void *keep(void *unused)
{
    prctl(PR_SET_NAME, "pmtap-keeper");
    while (!pmtap_acquire(&keeper.is_stopped)) {
        if (are_only_ours_left()) {
            pmtap_entry_finalize();
            pthread_sigmask(SIG_SETMASK, &keeper.signal_mask, NULL);
            /* Beside a thread that is stuck in a file system, one has to take the signals. */
            while (pmtap_worker_count())
                pmtap_wait(&keeper.is_stopped, true, pmtap_now_ns() + LOOK_INTERVAL_NS);
            break;
        }
        pmtap_wait(&keeper.is_stopped, false, pmtap_now_ns() + LOOK_INTERVAL_NS);
    }
    return unused;
}

void pmtap_keeper_start(void)
{
    if (pmtap_thread_id() == (uint32_t)getpid())
        pmtap_store(&keeper.has_main_exited, true);
    if (!pmtap_worker_count() || pmtap_exchange(&keeper.is_started, true))
        return;
    pthread_sigmask(SIG_SETMASK, NULL, &keeper.signal_mask);
    pmtap_release(&keeper.has_thread, pmtap_spawn(&keeper.thread, keep, NULL) == 0);
}

void pmtap_keeper_stop(void)
{
    pmtap_release(&keeper.is_stopped, true);
    if (!pmtap_acquire(&keeper.has_thread) || pthread_equal(keeper.thread, pthread_self()))
        return;
    pmtap_wake(&keeper.is_stopped);
    pthread_join(keeper.thread, NULL);
}

void pmtap_keeper_forget(void)
{
    keeper.is_started = keeper.has_thread = keeper.is_stopped = keeper.has_main_exited = false;
}
