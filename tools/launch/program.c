#include "launch/program.h"

#include "console/say.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_EXECUTE = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

void program_prepare(struct program *program)
{
    *program = (struct program){.witness.socket = -1};
    /* While SIGCHLD is ignored, children leave no status. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL},
              &program->inherited_child_action);
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_find(const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? string_format("%s", name) : NULL;
    const char *list = getenv("PATH");
    for (struct text rest = text_of(list ? list : "/bin:/usr/bin"); rest.length;) {
        struct text directory = text_split(&rest, ':');
        char *path = string_format("%.*s%s%s", (int)directory.length, directory.bytes,
                                   directory.length ? "/" : "", name);
        if (is_executable(path))
            return path;
        free(path);
    }
    return NULL;
}

static int explain_failure(const char *name, int error)
{
    struct stat status;
    char *found = program_find(name);
    if (error == EACCES && stat(name, &status) == 0 && S_ISDIR(status.st_mode))
        cli_fail("cannot run %s: it is a directory", name);
    else if (error != ENOENT)
        cli_fail("cannot run %s: %s", name, strerror(error));
    else if (found)
        cli_fail("cannot run %s: its interpreter or loader was not found", name);
    else if (is_executable(name))
        cli_fail("%s: command not found; did you mean ./%s?", name, name);
    else
        cli_fail("%s: %s", name, strchr(name, '/') ? strerror(error) : "command not found");
    free(found);
    return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}

static _Noreturn void become(const struct program *program, char **argv, const sigset_t *mask,
                             pid_t parent, int failure)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    sigaction(SIGCHLD, &program->inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(argv[0], argv);
    int error = errno;
    _exit(write(failure, &error, sizeof error) < 0 ? STATUS_CANNOT_EXECUTE : STATUS_NOT_FOUND);
}

/* Whoever is at the other end of a pipe must see the program close it. */
static void let_go_of_descriptors(void)
{
    close_from(STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    close(null);
}

int program_start(struct program *program, char **argv)
{
    sigset_t all, inherited;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inherited);
    int failure[2], error;
    pid_t parent = getpid();
    program->pid = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (program->pid < 0)
        return explain_failure(argv[0], errno);
    if (program->pid == 0)
        become(program, argv, &inherited, parent, failure[1]);
    close(failure[1]);
    bool has_failed = read(failure[0], &error, sizeof error) == sizeof error;
    close(failure[0]);
    if (has_failed) {
        waitpid(program->pid, NULL, 0);
        return explain_failure(argv[0], error);
    }
    let_go_of_descriptors();
    witness_start(&program->witness, argv);
    return STATUS_OK;
}

static void act_by_default(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

/* A stop and SIGCONT cancel each other, in the witness too. */
static bool is_overtaken(int number)
{
    sigset_t pending;
    sigpending(&pending);
    if (number != SIGCONT)
        return is_stop(number) && sigismember(&pending, SIGCONT);
    return sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
           sigismember(&pending, SIGTTOU);
}

static void pass_on(struct program *program, const siginfo_t *signal)
{
    int number = signal->si_signo;
    if (is_stop(number))
        program->stop_asked = number;
    else if (number == SIGCONT)
        program->stop_asked = 0;

    bool has_it = witness_saw(&program->witness, signal) && getpgid(program->pid) == getpgrp();
    bool is_sent = signal->si_code == SI_USER || signal->si_code == SI_QUEUE;
    bool is_from_within = is_sent && (signal->si_pid == program->pid || signal->si_pid == getpid());
    if (has_it || is_from_within || is_overtaken(number))
        return;
    if (signal->si_code == SI_QUEUE)
        sigqueue(program->pid, number, signal->si_value);
    else
        kill(program->pid, number);
}

/* A shell waits for its job to stop. When only the program was told to, as by a debugger, nobody
 * would wake this process again. */
static void stop_if_asked(struct program *program)
{
    if (!program->is_stopped || !program->stop_asked || is_overtaken(program->stop_asked))
        return;
    act_by_default(program->stop_asked);
    program->stop_asked = 0;
}

/* As a container's first process, this reaps orphans too. */
static bool has_ended(struct program *program, int *status)
{
    for (pid_t child; (child = waitpid(-1, status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
        bool is_gone = WIFEXITED(*status) || WIFSIGNALED(*status);
        if (child == program->pid && is_gone)
            return true;
        if (child == program->pid)
            program->is_stopped = WIFSTOPPED(*status);
        else if (child == program->witness.pid && is_gone)
            program->witness.pid = 0;
    }
    return false;
}

int program_wait(struct program *program)
{
    sigset_t all;
    sigfillset(&all);
    int status;
    while (!has_ended(program, &status)) {
        stop_if_asked(program);
        siginfo_t signal;
        int number = sigtimedwait(&all, &signal, &(struct timespec){.tv_sec = 5});
        if (number > 0 && number != SIGCHLD)
            pass_on(program, &signal);
        else if (number < 0 && errno == EAGAIN)
            witness_forget(&program->witness);
    }
    witness_stop(&program->witness);
    return status;
}

int program_end_alike(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    /* A core file of this process would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    act_by_default(WTERMSIG(wait_status));
    return STATUS_SIGNALLED + WTERMSIG(wait_status);
}
