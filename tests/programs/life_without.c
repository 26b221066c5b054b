/* life_without FEATURE,... PROGRAM ARGS: runs a program as an old kernel or a strict container
 * would, in which those system calls fail. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "life_scenario.h"

enum { ANY = -1 };

static const struct feature {
    const char *name;
    unsigned call;
    int third_argument;
    unsigned error;
} features[] = {
    {"close_range", SYS_close_range, ANY, ENOSYS},
    {"unshare", SYS_unshare, ANY, EPERM},
    {"pidfd", SYS_pidfd_getfd, ANY, EPERM},
    {"getrandom", SYS_getrandom, ANY, ENOSYS},
    {"locks", SYS_flock, ANY, ENOLCK},
    {"links", SYS_linkat, ANY, EPERM},
    {"shm_space", SYS_fallocate, ANY, ENOSPC},
    {"wipe_on_fork", SYS_madvise, MADV_WIPEONFORK, EINVAL},
    {"threads", SYS_clone, ANY, EAGAIN},
    {"threads", SYS_clone3, ANY, EAGAIN},
};

static void deny(const struct feature *feature)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, feature->call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)feature->third_argument, 0,
                 feature->third_argument != ANY),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | feature->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {COUNT_OF(steps), steps};
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    for (const char *name; (name = strsep(&argv[1], ","));) {
        bool is_known = !*name;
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
