/* An application that checks that its own state is as it left it. */
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "life_scenario.h"

enum { DESCRIPTORS = 200, OWN_ERRNO = 12345 };

struct state {
    bool is_blocked[NSIG], is_pending[NSIG], is_open[DESCRIPTORS];
    void (*handlers[NSIG])(int);
    cpu_set_t cpus;
    char name[16], directory[4096], locale[64];
    int cancel_state;
    mode_t mask;
    size_t variables;
};

static void look_at(struct state *state)
{
    sigset_t blocked, pending;
    memset(state, 0, sizeof *state);
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {.sa_handler = SIG_DFL};
        sigaction(number, NULL, &action);
        state->handlers[number] = action.sa_handler;
        state->is_blocked[number] = sigismember(&blocked, number) == 1;
        state->is_pending[number] = sigismember(&pending, number) == 1;
    }
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        state->is_open[descriptor] = fcntl(descriptor, F_GETFD) >= 0;
    sched_getaffinity(0, sizeof state->cpus, &state->cpus);
    prctl(PR_GET_NAME, state->name);
    CHECK(getcwd(state->directory, sizeof state->directory));
    snprintf(state->locale, sizeof state->locale, "%s", setlocale(LC_ALL, NULL));
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state->cancel_state);
    umask(state->mask = umask(022));
    while (environ[state->variables])
        state->variables++;
}

static void check_around(void (*calls)(void))
{
    static struct state before, after;
    look_at(&before);
    errno = OWN_ERRNO;
    calls();
    CHECK(errno == OWN_ERRNO);
    look_at(&after);
    CHECK(memcmp(before.is_open, after.is_open, sizeof after.is_open) == 0);
    CHECK(memcmp((char *)&before, (char *)&after, sizeof after) == 0);
}

static void fill_buffer(void)
{
    repeat("work", 20000);
}

static void finalize(void)
{
    pmtap_finalize();
}

static void keep_state(void)
{
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, argument_is("pending") ? SIGPIPE : SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &own, NULL);
    if (argument_is("pending"))
        raise(SIGPIPE);
    check_around(call_everything);
    check_around(fill_buffer);
    check_around(finalize);
    check_around(call_everything);
}

/* As -ffpe-trap does. pmtap's threads inherit it. Few Arm processors can trap. */
static void trap_on_bad_arithmetic(void)
{
#ifdef __x86_64__
    enum { INVALID = 1 << 7, DIVISION_BY_ZERO = 1 << 9, OVERFLOWED = 1 << 10 };
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~(INVALID | DIVISION_BY_ZERO | OVERFLOWED));
#endif
    const double values[] = {NAN, INFINITY, -INFINITY, 0, 1e300};
    pmtap_read("absent", "items", &(pmtap_totals){0, 0, 0});
    PMTAP_BEGIN("odd");
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        pmtap_gauge("level", values[i]);
        pmtap_count("items", values[i]);
        pmtap_read("odd", "items", &(pmtap_totals){0, 0, 0});
    }
    PMTAP_END("odd");
    call_everything();
    pmtap_read("everything", "work", &(pmtap_totals){0, 0, 0});
}

static void close_from(int first)
{
    for (int descriptor = first; descriptor < DESCRIPTORS; descriptor++)
        close(descriptor);
}

/* Every number that pmtap may have had then leads to the application's file. */
static void reuse_descriptors(void)
{
    repeat("work", 1000);
    pmtap_flush();
    close_from(0);
    CHECK(open("own", O_WRONLY | O_CREAT | O_APPEND, 0600) == 0);
    for (int descriptor = 1; descriptor < DESCRIPTORS; descriptor++)
        CHECK(dup(0) == descriptor);
    repeat("work", 1000);
    pmtap_flush();
    repeat("work", 1000);
    pmtap_finalize();
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        CHECK(write(descriptor, "x", 1) == 1);
}

static void start_without_descriptors(void)
{
    close_from(0);
    repeat("work", 1000);
    pmtap_flush();
    CHECK(open("own", O_WRONLY | O_CREAT, 0600) == 0);
    CHECK(dup(0) == 1);
    CHECK(dup(0) == 2);
    repeat("work", 1000);
}

/* A copy of the writing end, in a table of pmtap's, would keep the reader waiting. */
static void close_pipe(void)
{
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    repeat("work", 1);
    pmtap_flush();
    close(ends[1]);
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 30000) == 1);
    CHECK(read(ends[0], &byte, 1) == 0);
}

/* Closing any descriptor of a file drops its owner's record locks. */
static void hold_record_lock(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    int descriptor = open("own", O_WRONLY | O_CREAT, 0600);
    CHECK(fcntl(descriptor, F_SETLK, &lock) == 0);
    repeat("work", 1);
    pmtap_flush();
    CHECK(fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_WRLCK);
}

static void stay_single_threaded(void)
{
    struct stat before, after;
    CHECK(stat("/proc/self/task", &before) == 0);
    pmtap_region("handle");
    pmtap_set_rank(0, 1);
    pmtap_flush();
    CHECK(stat("/proc/self/task", &after) == 0 && after.st_nlink == before.st_nlink);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"state", keep_state},
                                                {"traps", trap_on_bad_arithmetic},
                                                {"reuse", reuse_descriptors},
                                                {"no-descriptors", start_without_descriptors},
                                                {"pipe", close_pipe},
                                                {"record-lock", hold_record_lock},
                                                {"no-event", stay_single_threaded}};
    (void)argc;
    return play(argv, scenarios, COUNT_OF(scenarios));
}
