/* Prints the page faults of a plain fork, and of one with a handled signal blocked, as a shell
 * makes it. pmtap cannot tell that from a fork in a signal handler. */
#include <pmtap.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void ignore(int number)
{
    (void)number;
}

static long faults_of_fork(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    getrusage(RUSAGE_THREAD, &after);
    waitpid(child, NULL, 0);
    return after.ru_minflt - before.ru_minflt;
}

int main(void)
{
    PMTAP_SCOPE("shell");
    sigset_t blocked;
    long plain = faults_of_fork();
    signal(SIGUSR1, ignore);
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    printf("%ld %ld\n", plain, faults_of_fork());
    return 0;
}
