/* An application with signals of its own. */
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "life_scenario.h"

static volatile sig_atomic_t handled;
static sigjmp_buf escape;

static void handle(int number, void (*handler)(int))
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
}

static void set_alarm(long microseconds)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
}

static void spin(void)
{
    for (;;)
        repeat("work", 100);
}

static void record_in_handler(int unused_number)
{
    (void)unused_number;
    pmtap_begin("handler");
    pmtap_end("handler");
    if (++handled < argument_number())
        set_alarm(50);
}

/* Prints how many calls it made outside the handler. */
static void record_in_storm(void)
{
    long calls = 1;
    repeat("work", 1);
    handle(SIGALRM, record_in_handler);
    raise(SIGALRM);
    for (; handled < argument_number(); calls += 100)
        repeat("work", 100);
    printf("%ld\n", calls);
}

static void call_all(int unused_number)
{
    (void)unused_number;
    call_everything();
}

static void start_in_handler(void)
{
    handle(SIGUSR1, call_all);
    raise(SIGUSR1);
}

static void leave(int unused_number)
{
    (void)unused_number;
    if (argument_is("finalize")) {
        pmtap_finalize();
        _exit(7);
    }
    if (argument_is("pthread_exit"))
        pthread_exit(NULL);
    if (argument_is("longjmp"))
        siglongjmp(escape, 1);
    exit(7);
}

static void leave_from_handler(void)
{
    PMTAP_BEGIN("main");
    repeat("work", 1);
    handle(SIGALRM, leave);
    if (sigsetjmp(escape, true)) {
        call_everything();
        exit(7);
    }
    set_alarm(500);
    spin();
}

static void restore_and_raise(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void die_of_signal(void)
{
    if (argument_is("chained"))
        handle(SIGINT, restore_and_raise);
    else
        handle(SIGINT, SIG_DFL);
    repeat("work", 100);
    dprintf(STDOUT_FILENO, "ready\n");
    spin();
}

/* A thread of pmtap's that did not block the signal would take it, and the process would die. */
static void wait_for_signals(void)
{
    sigset_t awaited;
    repeat("work", 1);
    pmtap_flush();
    sigfillset(&awaited);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGALRM, SIGPROF, SIGPIPE, SIGRTMAX};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int number;
        kill(getpid(), numbers[i]);
        pmtap_flush();
        CHECK(sigwait(&awaited, &number) == 0 && number == numbers[i]);
    }
}

static void block_in_calls(void)
{
    PMTAP_SCOPE("blocked");
    CHECK(nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL) == 0);
    pmtap_pause();
    CHECK(poll(NULL, 0, 100) == 0);
    pmtap_resume();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"storm", record_in_storm}, {"start", start_in_handler},   {"leave", leave_from_handler},
        {"die", die_of_signal},     {"sigwait", wait_for_signals}, {"block", block_in_calls}};
    (void)argc;
    return play(argv, scenarios, COUNT_OF(scenarios));
}
