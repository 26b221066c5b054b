#include "ceilings/trials.h"

#include "ceilings/host.h"
#include "ceilings/workload.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The first fifth of a trial fills the caches and lets the clock settle, and is not timed. */
enum { LONGEST_TRIAL_NS = 20000000, WARM_UP_PART = 5, MOST_TRIALS = CEILING_KINDS * PATTERNS };

struct trial {
    enum ceiling kind;
    enum pattern pattern;
    atomic_size_t ready, finished;
    _Atomic uint64_t start_ns; /* 0 until all are ready */
    _Atomic uint64_t end_ns, work, cpu_ns;
};

/* A round has each trial once, so that a disturbance spoils no ceiling's every trial. */
struct crew {
    struct trial trials[MOST_TRIALS];
    size_t trial_count, size;
    uint64_t trial_ns;
    sem_t finished_round;
    atomic_bool is_dismissed;
};

struct worker {
    struct crew *crew;
    struct workload workload;
    sem_t next_round;
    pthread_t thread;
};

static uint64_t now_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Only work between the common start and the last thread's end counts, so threads that take turns
 * on a CPU or at the memory never add up to more than it gives. */
static void take_part(struct worker *worker, struct trial *trial)
{
    const struct crew *crew = worker->crew;
    const enum ceiling kind = trial->kind;
    const enum pattern pattern = trial->pattern;
    const uint64_t warm_up_ns = crew->trial_ns / WARM_UP_PART, warm_ns = now_ns() + warm_up_ns;
    while (now_ns() < warm_ns)
        workload_batch(&worker->workload, kind, pattern);
    if (++trial->ready == crew->size)
        trial->start_ns = now_ns();
    while (!trial->start_ns)
        workload_batch(&worker->workload, kind, pattern);

    const uint64_t deadline_ns = trial->start_ns + crew->trial_ns - warm_up_ns;
    const uint64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t work = 0;
    do
        work += workload_batch(&worker->workload, kind, pattern);
    while (now_ns() < deadline_ns);
    trial->cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
    trial->work += work;
    if (++trial->finished == crew->size)
        trial->end_ns = now_ns();
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    workload_fill(&worker->workload);
    for (wait_for(&worker->next_round); !crew->is_dismissed; wait_for(&worker->next_round)) {
        for (size_t i = 0; i < crew->trial_count; i++)
            take_part(worker, &crew->trials[i]);
        sem_post(&crew->finished_round);
    }
    return NULL;
}

static int start_pinned(struct worker *worker, unsigned cpu)
{
    struct cpu_mask mask = {0};
    cpu_mask_add(&mask, cpu);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    int error = pthread_attr_setaffinity_np(&attributes, sizeof mask, (cpu_set_t *)&mask);
    if (!error)
        error = pthread_create(&worker->thread, &attributes, work, worker);
    pthread_attr_destroy(&attributes);
    return error;
}

static char *hire(struct worker *worker, const struct kernels *kernels, const struct seat *seat)
{
    int error = workload_map(&worker->workload, kernels, seat);
    if (error)
        return string_format("cannot get %zu MB of memory for a thread: %s",
                             seat->bytes[CEILING_MEMORY] >> 20, strerror(error));
    sem_init(&worker->next_round, 0, 0);
    error = start_pinned(worker, seat->cpu);
    if (!error)
        return NULL;
    workload_unmap(&worker->workload);
    return string_format("cannot start a thread on CPU %u: %s", seat->cpu, strerror(error));
}

static void dismiss(struct crew *crew, struct worker *workers, size_t count)
{
    crew->is_dismissed = true;
    for (size_t i = 0; i < count; i++) {
        sem_post(&workers[i].next_round);
        pthread_join(workers[i].thread, NULL);
        workload_unmap(&workers[i].workload);
    }
}

static void run_round(struct crew *crew, struct worker *workers, struct peak *peaks)
{
    for (size_t i = 0; i < crew->size; i++)
        sem_post(&workers[i].next_round);
    for (size_t i = 0; i < crew->size; i++)
        wait_for(&crew->finished_round);
    for (struct trial *trial = crew->trials; trial < crew->trials + crew->trial_count; trial++) {
        struct peak *peak = &peaks[trial->kind];
        const double ns = fmax(1, (double)(trial->end_ns - trial->start_ns));
        const double rate = (double)trial->work / ns * 1e9;
        peak->patterns[trial->pattern] = fmax(peak->patterns[trial->pattern], rate);
        if (rate > peak->rate) {
            peak->rate = rate;
            peak->on_cpu = (double)trial->cpu_ns / ns / (double)crew->size;
        }
        *trial = (struct trial){.kind = trial->kind, .pattern = trial->pattern};
    }
}

static void list_trials(struct crew *crew, const struct plan *plan)
{
    for (enum ceiling kind = 0; kind < CEILING_KINDS; kind++) {
        const unsigned patterns = plan->reasons[kind] ? 0 : kind <= CEILING_SINGLE ? 1 : PATTERNS;
        for (enum pattern pattern = 0; pattern < patterns; pattern++)
            crew->trials[crew->trial_count++] = (struct trial){.kind = kind, .pattern = pattern};
    }
}

char *trials_run(const struct plan *plan, const struct kernels *kernels, uint64_t time_ns,
                 struct peak peaks[CEILING_KINDS])
{
    struct crew crew = {.size = plan->seat_count};
    list_trials(&crew, plan);
    const uint64_t each_ns = time_ns / crew.trial_count, rounds = each_ns / LONGEST_TRIAL_NS + 1;
    crew.trial_ns = each_ns / rounds;
    sem_init(&crew.finished_round, 0, 0);

    struct worker *workers = allocate(crew.size, sizeof *workers);
    char *error = NULL;
    size_t hired = 0;
    for (; hired < crew.size; hired++) {
        workers[hired].crew = &crew;
        error = hire(&workers[hired], kernels, &plan->seats[hired]);
        if (error)
            break;
    }
    progress_begin("measuring", rounds);
    for (uint64_t round = 0; round < rounds && !error; round++) {
        run_round(&crew, workers, peaks);
        progress_advance(1);
    }
    progress_end();
    dismiss(&crew, workers, hired);
    free(workers);
    return error;
}
