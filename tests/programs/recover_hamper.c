/* Runs a command as if its file systems lacked something.
 *
 *   recover_hamper FAULT[,FAULT]... COMMAND [ARGUMENT]...
 *
 * The faults are no-locks, no-tmpfile, no-links, full and hung. The status is the command's as a
 * shell gives it, or 77 if system calls cannot be filtered. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_FILTER = 77 };

static const struct fault {
    const char *name;
    unsigned call, flags; /* that its third argument must have */
    unsigned action;
} faults[] = {
    {"no-locks", SYS_flock, 0, SECCOMP_RET_ERRNO | ENOLCK},
    {"no-tmpfile", SYS_openat, O_TMPFILE, SECCOMP_RET_ERRNO | EOPNOTSUPP},
    {"no-links", SYS_linkat, 0, SECCOMP_RET_ERRNO | EPERM},
    {"full", SYS_pwrite64, 0, SECCOMP_RET_ERRNO | ENOSPC},
    {"hung", SYS_pwrite64, 0, SECCOMP_RET_USER_NOTIF}, /* this process never answers */
};

static long install(const struct fault *fault)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fault->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, fault->flags),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, fault->flags, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, fault->action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                   fault->action == SECCOMP_RET_USER_NOTIF ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0,
                   &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
}

int main(int argc, char **argv)
{
    if (argc < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return CANNOT_FILTER;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (strstr(argv[1], faults[i].name) && install(&faults[i]) < 0)
            return CANNOT_FILTER;
    if (fork() == 0) {
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    int status;
    if (wait(&status) < 0)
        return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
