#include "launch/witness.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "signal-witness"

/* A batch system signals the processes of a job one by one. */
enum { GRACE_NS = 20 * 1000 * 1000, PATIENCE_MS = 2000 };

struct question {
    int signal; /* 0: forget */
    pid_t sender;
};

void close_from(int first)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != dirfd(directory))
            close(descriptor);
    }
    closedir(directory);
}

/* `pkill pmtap` and `pidof pmtap` must not find it, or their signal would look like a group's. */
static void disguise(char **argv)
{
    char *start = program_invocation_name, *end = start;
    for (; *argv; argv++)
        end = *argv + strlen(*argv);
    if (end > start)
        strncpy(start, NAME, (size_t)(end - start));
    prctl(PR_SET_NAME, NAME);
    prctl(PR_SET_DUMPABLE, 0);
}

static bool has_seen(struct question question)
{
    sigset_t wanted;
    siginfo_t seen;
    sigemptyset(&wanted);
    sigaddset(&wanted, question.signal);
    return sigtimedwait(&wanted, &seen, &(struct timespec){0, GRACE_NS}) > 0 &&
           seen.si_pid == question.sender;
}

static _Noreturn void serve(int socket)
{
    sigset_t all;
    sigfillset(&all);
    for (struct question question; read(socket, &question, sizeof question) == sizeof question;) {
        while (!question.signal && sigtimedwait(&all, NULL, &(struct timespec){0, 0}) > 0)
            continue;
        if (question.signal)
            send(socket, &(bool){has_seen(question)}, sizeof(bool), MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness, char **argv)
{
    *witness = (struct witness){.socket = -1};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        close(STDERR_FILENO);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        disguise(argv);
        serve(ends[1]);
    }
    close(ends[1]);
    if (child > 0)
        *witness = (struct witness){child, ends[0]};
    else
        close(ends[0]);
}

void witness_stop(struct witness *witness)
{
    if (witness->pid) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    if (witness->socket >= 0)
        close(witness->socket);
    *witness = (struct witness){.socket = -1};
}

static bool ask(const struct witness *witness, struct question question)
{
    return witness->pid &&
           send(witness->socket, &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

bool witness_saw(struct witness *witness, const siginfo_t *signal)
{
    bool answer;
    struct pollfd ready = {.fd = witness->socket, .events = POLLIN};
    if (ask(witness, (struct question){signal->si_signo, signal->si_pid}) &&
        poll(&ready, 1, PATIENCE_MS) > 0 && read(ready.fd, &answer, sizeof answer) > 0)
        return answer;
    /* It is gone or stopped. A terminal's keys can be told without it. */
    witness_stop(witness);
    int number = signal->si_signo;
    return signal->si_code == SI_KERNEL &&
           (number == SIGINT || number == SIGQUIT || number == SIGTSTP);
}

void witness_forget(const struct witness *witness)
{
    ask(witness, (struct question){0, 0});
}
