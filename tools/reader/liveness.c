#include "reader/liveness.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "arena.h"

#define MISSED_FLUSHES 3

static bool is_fresh(const struct profile_process *process)
{
    uint64_t now_ns = pmtap_realtime_ns();
    uint64_t written_ns = capped_sum(process->start_realtime_ns,
                                     capped_difference(process->latest.ns, process->start.ns));
    return capped_difference(now_ns, written_ns) / MISSED_FLUSHES < process->flush_interval_ns;
}

static bool is_this_host(struct text host)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    return text_is(host, name);
}

/* A zombie has no executable. */
static bool is_executing(uint32_t pid)
{
    char path[32], target[1];
    snprintf(path, sizeof path, "/proc/%u/exe", pid);
    return readlink(path, target, sizeof target) >= 0 || errno != ENOENT;
}

/* Returns 0 if the lock is free, or else an errno value. Its process may have been denied one. */
static int try_lock(const struct source *arena)
{
    uint32_t is_locked;
    if (source_read(arena, offsetof(struct pmtap_arena_header, is_locked), &is_locked,
                    sizeof is_locked) &&
        !is_locked)
        return ENOLCK;
    return flock(arena->descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
}

bool recording_is_alive(const struct recording *recording)
{
    const struct profile_process *process = &recording->process;
    /* The arena comes first, because a container may share it under another host name. */
    struct source arena;
    int open_error = source_open(&arena, recording->arena.bytes);
    if (!open_error) {
        int lock_error = try_lock(&arena);
        source_close(&arena);
        if (lock_error == 0 || lock_error == EWOULDBLOCK)
            return lock_error != 0;
    }
    if (!is_this_host(recording->host))
        return is_fresh(process);
    if (recording->arena.length && open_error == ENOENT)
        return false;
    /* There is no lock to ask: no arena file, another user's, or no locking. */
    return is_fresh(process) && is_executing(process->pid);
}
