#include "threads.h"

#include "module.h"
#include "own_threads.h"
#include "small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { IDLE_NS = 200000000 };

static bool is_pmtaps(int tasks, pid_t tid)
{
    char path[32], name[32] = "";
    snprintf(path, sizeof path, "%d/comm", tid);
    const int file = small_file_open(tasks, path, 0);
    module_read_at(file, name, sizeof name - 1, 0);
    small_file_close(file);
    return is_pmtaps_thread_name(name);
}

/* The listing keeps its order, so the search starts where the last one ended. */
static struct sampled_thread *find(struct threads *threads, pid_t tid, unsigned *from)
{
    for (unsigned i = 0; i < threads->count; i++) {
        const unsigned place = (*from + i) % threads->count;
        if (threads->all[place].tid == tid)
            return &threads->all[*from = place];
    }
    return NULL;
}

/* A new thread bears its maker's name at first, and so does the main thread after a fork. */
static void take_sighting(struct sampled_thread *thread, int tasks, bool is_main)
{
    thread->is_listed = true;
    if (is_main || thread->sightings == 2)
        return;
    thread->sightings++;
    thread->is_pmtaps = is_pmtaps(tasks, thread->tid);
    if (thread->is_pmtaps)
        ring_close(&thread->ring);
}

int threads_list(struct threads *threads)
{
    struct listing tasks = {.directory = small_file_open(AT_FDCWD, "/proc/self/task", O_DIRECTORY)};
    const pid_t pid = getpid();
    unsigned from = 0;
    int error = ENOTDIR; /* /proc may be missing, or that of another PID namespace */
    bool is_full = false;
    for (unsigned i = 0; i < threads->count && tasks.directory >= 0; i++)
        threads->all[i].is_listed = false;
    for (const char *name; (name = listing_next(&tasks));) {
        const pid_t tid = (pid_t)strtol(name, NULL, 10);
        error = tid == pid ? 0 : error;
        if (error)
            break;
        struct sampled_thread *thread = find(threads, tid, &from);
        if (!thread && threads->count < THREAD_MAX) {
            thread = &threads->all[threads->count++];
            *thread = (struct sampled_thread){.tid = tid};
        }
        if (thread)
            take_sighting(thread, tasks.directory, tid == pid);
        is_full |= !thread;
    }
    small_file_close(tasks.directory);
    return is_full ? E2BIG : error;
}

/* The kernel's id for a thread's CPU clock, as pthread_getcpuclockid forms it. */
static uint64_t cpu_ns_of(const struct sampled_thread *thread)
{
    struct timespec used;
    if (clock_gettime((clockid_t)(~(unsigned)thread->tid << 3 | 6), &used) != 0)
        return thread->cpu_ns;
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static bool take_idle_ring(struct threads *threads, uint64_t now_ns)
{
    for (unsigned i = 0; i < threads->count; i++) {
        struct sampled_thread *thread = &threads->all[i];
        if (thread->ring.page && thread->active_ns + IDLE_NS < now_ns) {
            ring_close(&thread->ring);
            thread->cpu_ns = cpu_ns_of(thread);
            return true;
        }
    }
    return false;
}

static void forget_ended(struct threads *threads)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < threads->count; i++) {
        if (threads->all[i].is_listed)
            threads->all[kept++] = threads->all[i];
        else
            ring_close(&threads->all[i].ring);
    }
    threads->count = kept;
}

struct census threads_tend(struct threads *threads, const struct sampling *sampling,
                           uint64_t now_ns)
{
    struct census census = {0};
    forget_ended(threads);
    for (unsigned i = 0; i < threads->count; i++) {
        struct sampled_thread *thread = &threads->all[i];
        if (thread->ring.page || thread->is_pmtaps)
            continue;
        /* One that had to do without asks again once it has run for a sample's worth. */
        const uint64_t cpu_ns = cpu_ns_of(thread);
        if (thread->active_ns && cpu_ns < thread->cpu_ns + sampling->period_ns)
            continue;
        int error = ring_open(&thread->ring, sampling, thread->tid);
        while (error == ENOBUFS && take_idle_ring(threads, now_ns))
            error = ring_open(&thread->ring, sampling, thread->tid);
        census.missed_ns += cpu_ns - thread->cpu_ns;
        census.has_new_rings |= !error;
        census.error = error && error != ESRCH ? error : census.error;
        thread->cpu_ns = cpu_ns;
        thread->active_ns = now_ns;
    }
    return census;
}

bool threads_have_missed(struct threads *threads, pid_t tid)
{
    unsigned from = 0;
    return !find(threads, tid, &from) && !cpu_ns_of(&(struct sampled_thread){.tid = tid});
}

void threads_close(struct threads *threads)
{
    while (threads->count)
        ring_close(&threads->all[--threads->count].ring);
}
