/* A sanitizer does not take its allocator's locks across fork, so a child hangs if another thread,
 * such as one of pmtap's that is just starting, held one. */
#ifndef PMTAP_TESTS_QUIET_FORK_H
#define PMTAP_TESTS_QUIET_FORK_H

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static inline int count_running_threads(void)
{
    int running = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[300], text[128] = "";
        snprintf(path, sizeof path, "%s/stat", task->d_name);
        int file = *task->d_name == '.' ? -1 : openat(dirfd(tasks), path, O_RDONLY | O_CLOEXEC);
        if (file < 0)
            continue;
        if (read(file, text, sizeof text - 1) > 0)
            running += strstr(text, ") R ") || strstr(text, ") D ");
        close(file);
    }
    if (tasks)
        closedir(tasks);
    return running;
}

/* Under a sanitizer, it first gives the other threads some seconds to fall asleep. */
static inline pid_t quiet_fork(void)
{
#ifdef PMTAP_SANITIZED
    for (int tries = 0, quiet = 0; quiet < 2 && tries < 5000; tries++) {
        usleep(1000);
        quiet = count_running_threads() > 1 ? 0 : quiet + 1;
    }
#endif
    return fork();
}

#endif
