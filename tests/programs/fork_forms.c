/* Children of a recording process, made in every way. */
#include <glob.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "life_scenario.h"

static char *self;
static int is_over;

/* A flush is answered only by threads that have started. */
static void await_threads_if_asked(void)
{
    if (getenv("AWAIT_THREADS"))
        pmtap_flush();
}

/* The argument says how. */
static pid_t make_child(void)
{
    await_threads_if_asked();
    if (argument_is("_Fork"))
        return _Fork();
    if (argument_is("clone"))
        return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    return fork();
}

static void be_child(void)
{
    repeat("B", 2);
}

static void in_child(void (*work)(void))
{
    pid_t child = make_child();
    if (child == 0) {
        work();
        exit(0);
    }
    expect_success(child);
}

static void fork_once(void)
{
    repeat("A", 3);
    in_child(be_child);
}

static void fork_before_first_event(void)
{
    in_child(be_child);
    repeat("A", 3);
}

static void fork_after_finalize(void)
{
    repeat("A", 3);
    pmtap_finalize();
    in_child(call_everything);
}

static void fork_and_call_everything(void)
{
    call_everything();
    in_child(call_everything);
}

static void unwind_in_child(bool child_records)
{
    pid_t child = 0;
    pmtap_id handle = pmtap_region("handle");
    PMTAP_BEGIN("outer");
    pmtap_path context = pmtap_context();
    for (int round = 0; round < 3; round++) {
        PMTAP_BEGIN("inner");
        if (round == 2)
            child = make_child();
        if (round == 2 && child == 0 && child_records) {
            pmtap_enter_in(context, handle);
            pmtap_leave(handle);
        }
        PMTAP_END("inner");
    }
    PMTAP_END("outer");
    if (child)
        expect_success(child);
}

static void unwind_and_record(void)
{
    unwind_in_child(true);
}

static void only_unwind(void)
{
    unwind_in_child(false);
}

static void be_grandchild(void)
{
    repeat("C", 1);
}

static void be_recording_parent(void)
{
    be_child();
    in_child(be_grandchild);
}

static void be_silent_parent(void)
{
    in_child(be_grandchild);
}

static void make_grandchildren(void)
{
    repeat("A", 3);
    in_child(be_recording_parent);
    in_child(be_silent_parent);
}

static pid_t vfork_and_exec(char **arguments)
{
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0) {
        execv(arguments[0], arguments);
        _exit(0);
    }
    return child;
}

static void spawn(void)
{
    char *arguments[] = {self, "child", NULL};
    pid_t child = 0;
    repeat("A", 2);
    if (argument_is("posix_spawn")) {
        CHECK(posix_spawn(&child, self, NULL, NULL, arguments, environ) == 0);
    } else if (argument_is("system")) {
        CHECK(setenv("SELF", self, true) == 0 && system("\"$SELF\" child; exit") == 0);
    } else if (argument_is("vfork")) {
        child = vfork_and_exec(arguments);
    } else if (argument_is("failed-vfork")) {
        child = vfork_and_exec((char *[]){"/", NULL});
    } else if ((child = fork()) == 0) {
        CHECK(execv(self, arguments) == 0);
    }
    if (child)
        expect_success(child);
    repeat("A", 1);
}

static void find_drain_by_name(void)
{
    glob_t tasks;
    bool is_found = false;
    repeat("A", 1);
    CHECK(glob("/proc/self/task/*/comm", 0, NULL, &tasks) == 0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char name[32];
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        CHECK(file && fgets(name, sizeof name, file));
        is_found |= strcmp(name, "pmtap-drain\n") == 0;
        fclose(file);
    }
    globfree(&tasks);
    CHECK(is_found);
}

static void become_daemon(void)
{
    repeat("A", 3);
    await_threads_if_asked();
    pid_t parent = getpid();
    CHECK(daemon(false, true) == 0);
    while (getppid() == parent)
        sched_yield();
    be_child();
}

/* The child lives on, until the end of its input. */
static void die_before_child(void)
{
    repeat("A", 3);
    if (make_child() != 0)
        raise(SIGKILL);
    wait_for_test();
}

static void *keep_busy(void *started)
{
    PMTAP_BEGIN("busy");
    sem_post(started);
    for (unsigned round = 0; !__atomic_load_n(&is_over, __ATOMIC_RELAXED); round++) {
        char name[16];
        snprintf(name, sizeof name, "name %u", round % 1000);
        repeat(name, 10);
        pmtap_step();
        free(malloc(1 + round % 100000));
        if (round % 100 == 0)
            pmtap_flush();
        sched_yield();
    }
    PMTAP_END("busy");
    return NULL;
}

static void step_and_leave(void)
{
    be_child();
    pmtap_step();
    CHECK(pmtap_finalize() == PMTAP_OK);
    _exit(0);
}

static void fork_beside_busy_threads(void)
{
    pthread_t threads[2];
    sem_t started;
    sem_init(&started, false, 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        threads[i] = start_thread(keep_busy, &started);
        sem_wait(&started);
    }
    for (int i = 0; i < 20; i++)
        in_child(step_and_leave);
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        join(threads[i]);
}

/* In the child this thread is the only one, so its return ends the process. */
static void *fork_and_return(void *unused)
{
    pid_t child = make_child();
    if (child == 0)
        be_child();
    else
        expect_success(child);
    return unused;
}

static void fork_on_thread(void)
{
    repeat("A", 3);
    join(start_thread(fork_and_return, NULL));
}

static void in_fork_handler(void)
{
    repeat("handler", 1);
}

/* These are registered first, so in the child they run before pmtap's. */
static void record_in_fork_handlers(void)
{
    CHECK(pthread_atfork(in_fork_handler, in_fork_handler, in_fork_handler) == 0);
    fork_once();
}

static volatile sig_atomic_t forks_left = 20, is_child;

static void fork_and_resume(int unused_number)
{
    (void)unused_number;
    pid_t child = fork();
    is_child = child == 0;
    if (!is_child)
        expect_success(child);
    if (!is_child && --forks_left)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
}

/* Most signals arrive inside pmtap, and the child returns there. */
static void fork_in_signal_handler(void)
{
    repeat("A", 1);
    await_threads_if_asked();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_resume}, NULL);
    raise(SIGALRM);
    while (forks_left && !is_child) {
        pmtap_begin("text");
        repeat("A", 1);
        pmtap_end("text");
    }
    if (is_child)
        be_child();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"child", be_child},
                                                {"once", fork_once},
                                                {"before", fork_before_first_event},
                                                {"after", fork_after_finalize},
                                                {"everything", fork_and_call_everything},
                                                {"unwind", unwind_and_record},
                                                {"only-unwind", only_unwind},
                                                {"grandchildren", make_grandchildren},
                                                {"spawn", spawn},
                                                {"name", find_drain_by_name},
                                                {"daemon", become_daemon},
                                                {"orphan", die_before_child},
                                                {"busy", fork_beside_busy_threads},
                                                {"on-thread", fork_on_thread},
                                                {"handlers", record_in_fork_handlers},
                                                {"in-signal", fork_in_signal_handler}};
    (void)argc;
    self = argv[0];
    return play(argv, scenarios, COUNT_OF(scenarios));
}
