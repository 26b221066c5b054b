/* life_without FEATURE,... PROGRAM ARGS: runs a program as if on an old kernel, in a strict
 * container or on a poor file system, where some system calls fail. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "life_scenario.h"

#define FAILS(error) (SECCOMP_RET_ERRNO | (error))

static const struct feature {
    const char *name;
    unsigned call, action;
    unsigned mask, value; /* of its third argument */
} features[] = {
    {"close_range", SYS_close_range, FAILS(ENOSYS), 0, 0},
    {"unshare", SYS_unshare, FAILS(EPERM), 0, 0},
    {"pidfd", SYS_pidfd_getfd, FAILS(EPERM), 0, 0},
    {"perf_event", SYS_perf_event_open, FAILS(ENOSYS), 0, 0},
    {"perf_permission", SYS_perf_event_open, FAILS(EACCES), 0, 0},
    {"getrandom", SYS_getrandom, FAILS(ENOSYS), 0, 0},
    {"wipe_on_fork", SYS_madvise, FAILS(EINVAL), ~0u, MADV_WIPEONFORK},
    {"threads", SYS_clone, FAILS(EAGAIN), 0, 0},
    {"threads", SYS_clone3, FAILS(EAGAIN), 0, 0},

    {"locks", SYS_flock, FAILS(ENOLCK), 0, 0},
    {"links", SYS_linkat, FAILS(EPERM), 0, 0},
    {"tmpfile", SYS_openat, FAILS(EOPNOTSUPP), O_TMPFILE, O_TMPFILE},
    {"shm_space", SYS_fallocate, FAILS(ENOSPC), 0, 0},
    {"shm_space", SYS_writev, FAILS(ENOSPC), 0, 0},
    {"disk_space", SYS_pwrite64, FAILS(ENOSPC), 0, 0},
    {"disk_answers", SYS_pwrite64, SECCOMP_RET_USER_NOTIF, 0, 0},
};

static void deny(const struct feature *feature)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, feature->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, feature->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, feature->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, feature->action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    bool hangs = feature->action == SECCOMP_RET_USER_NOTIF;
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, hangs ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0,
                &(struct sock_fprog){COUNT_OF(steps), steps});
    CHECK(listener >= 0);
    /* The call waits as long as the listener is open. This process keeps it, and never answers. */
    int status;
    if (hangs && fork() > 0 && wait(&status) > 0)
        _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

int main(int argc, char **argv)
{
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (const char *name; (name = strsep(&argv[1], ","));) {
        bool is_known = false;
        for (size_t i = 0; i < COUNT_OF(features); i++) {
            if (strcmp(name, features[i].name) == 0) {
                deny(&features[i]);
                is_known = true;
            }
        }
        CHECK(is_known);
    }
    CHECK(execvp(argv[2], argv + 2) == 0);
}
