#include "process.h"

#include "call.h"
#include "late_start.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { KEPT_BYTES = 256 << 10, CALIBRATION_NS = 10000, CALIBRATIONS = 3 };

struct process process;
THREAD_LOCAL int process_vforked_by;

/* Unlike `process`, these survive a fork. */
static atomic_bool is_armed, has_exit_handler, has_liburing;

COLD bool process_confirm_vfork(void)
{
    if (getpid() != process_vforked_by)
        return true;
    process_vforked_by = 0;
    return false;
}

uint64_t process_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* These fork with signals blocked, which makes a recorder copy its arena for every command. */
static bool is_costly_shell(void)
{
    static const char *const names[] = {"bash", "zsh", "ksh"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(program_invocation_short_name, names[i]) == 0)
            return true;
    return false;
}

static void be_born(void)
{
    enum phase unborn = UNBORN;
    if (process_is_borrowed() ||
        !atomic_compare_exchange_strong(&process.phase, &unborn, BEING_BORN))
        return;
    process.starts_late = late_start_applies();
    process.birth_ns = process_now_ns();
    files_start(&process.early_files, process.early_memory, sizeof process.early_memory,
                EARLY_FILES, process.early_index);
    process.phase = is_costly_shell() && !late_start_is_waived() ? REFUSED : EARLY;
}

static bool is_wiped_by_kernel;

static void on_fork_in_child(void)
{
    int saved_errno = errno;
    process_vforked_by = 0;
    if (!is_wiped_by_kernel)
        memset(&process, 0, sizeof process);
    be_born();
    errno = saved_errno;
}

static void arm(void)
{
    if (!atomic_exchange(&is_armed, true))
        is_wiped_by_kernel = madvise(&process, sizeof process, MADV_WIPEONFORK) == 0;
}

__attribute__((constructor)) static void on_load(void)
{
    int saved_errno = errno;
    pmtap_hook_files(); /* so that a recording which the program starts has room for them */
    arm();
    be_born();
    process.starts_late = late_start_applies(); /* an earlier call may have had no environment */
    pthread_atfork(NULL, NULL, on_fork_in_child);
    /* It makes its system calls inline. */
    void *liburing = dlsym(RTLD_DEFAULT, "io_uring_queue_init");
    has_liburing = liburing;
    if (!liburing)
        dlerror();
    errno = saved_errno;
}

/* An interruption can only make a try too low. */
static double measure_ticks_per_ns(void)
{
    double best = 0;
    for (int i = 0; i < CALIBRATIONS; i++) {
        uint64_t start_ns = process_now_ns(), first = pmtap_hook_ticks(), last, ns;
        do {
            last = pmtap_hook_ticks();
            ns = process_now_ns() - start_ns;
        } while (ns < CALIBRATION_NS);
        double rate = last > first ? (double)(last - first) / (double)ns : 0;
        best = rate > best ? rate : best;
    }
    return best;
}

/* Any thread may, and each call goes to one of them. */
static void record_kept_calls(void)
{
    for (uint64_t i = 0; i < process.kept_count && i < KEPT_CALLS; i++)
        if (atomic_exchange(&process.kept[i].is_whole, false))
            call_record_past(&process.kept[i].call);
}

/* Moves to the recording's table of files. Other threads keep their calls meanwhile. */
static void adopt(const pmtap_files *room, enum phase from)
{
    pmtap_file *first = __atomic_load_n(&room->first, __ATOMIC_ACQUIRE);
    if (!first || !atomic_compare_exchange_strong(&process.phase, &from, ADOPTING))
        return;
    void *index = mmap(NULL, files_index_size(room->limit) * sizeof(uint32_t),
                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (index == MAP_FAILED) {
        pmtap_hook_warn("hook io records nothing: there is too little memory for io.max_files");
        process.room = room;
        process.phase = REFUSED;
        return;
    }
    process.room = room;
    files_start(&process.files, first, room->bytes, room->limit, index);
    process.ticks_per_ns = measure_ticks_per_ns();
    call_name_library();
    process.phase = RECORDING;
    if (has_liburing)
        call_note_unseen(PMTAP_UNSEEN_URING);
    record_kept_calls();
}

COLD bool process_catch_up(const pmtap_files *room)
{
    int saved_errno = errno;
    if (process.phase == UNBORN) {
        arm();
        be_born();
    }
    /* The program or another hook may have started the recorder. */
    enum phase phase = process.phase;
    if (phase == EARLY || (phase == REFUSED && !process.room))
        adopt(room, phase);
    errno = saved_errno;
    phase = process.phase;
    return phase >= EARLY && phase != REFUSED;
}

/* A handler's signal is blocked while it runs. */
static bool may_be_in_signal_handler(void)
{
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&blocked, number) == 1 && sigaction(number, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    return false;
}

/* The recorder's start allocates, so a signal handler leaves it to a later call if it can. */
static void start(bool can_wait)
{
    int saved_errno = errno;
    const pmtap_files *room = pmtap_hook_files();
    enum phase early = EARLY;
    if (room && environ && process.phase == EARLY && !(can_wait && may_be_in_signal_handler())) {
        if (pmtap_hook_ticks())
            adopt(room, EARLY);
        else
            atomic_compare_exchange_strong(&process.phase, &early, REFUSED);
    }
    errno = saved_errno;
}

static bool is_due(void)
{
    return !process.starts_late || process.kept_count >= KEPT_CALLS / 2 ||
           process.early_files.count >= EARLY_FILES / 2 ||
           process.early_files.used >= sizeof process.early_memory / 2 ||
           process.kept_bytes >= KEPT_BYTES || process_now_ns() - process.birth_ns >= LATE_START_NS;
}

static void settle(bool can_wait)
{
    if (process_admits() && process.phase == EARLY && process.kept_count && is_due())
        start(can_wait);
}

void process_settle(void)
{
    settle(true);
}

static void on_exit_begun(void)
{
    settle(false);
}

/* The wait is for a thread that is in `adopt`, and is bounded because this may be its handler. */
static void record_unkept_call(struct call *call)
{
    start(false);
    for (uint64_t deadline_ns = process_now_ns() + LATE_START_NS;
         process.phase == ADOPTING && process_now_ns() < deadline_ns;)
        sched_yield();
    if (process.phase == RECORDING)
        call_record_past(call);
}

COLD void process_keep(struct call *call)
{
    int saved_errno = errno;
    call->time = process_now_ns() - call->time;
    process.kept_bytes += call->bytes;
    uint64_t place = process.kept_count++;
    if (place < KEPT_CALLS) {
        process.kept[place].call = *call;
        process.kept[place].is_whole = true;
    } else {
        record_unkept_call(call);
    }
    if (is_due())
        start(true);
    /* A destructor would run after that of a recorder in the program itself. */
    if (process.phase == RECORDING)
        record_kept_calls();
    else if (!has_exit_handler && !may_be_in_signal_handler() &&
             !atomic_exchange(&has_exit_handler, true))
        atexit(on_exit_begun);
    errno = saved_errno;
}

/* For a process whose only calls were in signal handlers, or on threads that block signals. */
__attribute__((destructor)) static void on_unload(void)
{
    settle(false);
}
