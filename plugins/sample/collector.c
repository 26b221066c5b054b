#include "collector.h"

#include "code_map.h"
#include "threads.h"
#include "unwinder.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

enum { TAKEN, CUT, LOST, METRIC_COUNT };
enum { EDGE_COUNT = 256, LONGEST_INTERVAL_NS = 20000000, SECOND_NS = 1000000000 };

/* A quarter of a ring, which leaves room for a poll that comes late. */
enum { SAMPLES_PER_POLL = 4 };

static struct threads threads;

static struct {
    const pmtap_host *host;
    struct sampling sampling;
    pmtap_value counts[METRIC_COUNT]; /* since they were last emitted */
    bool has_emitted, is_map_in_doubt;
    bool is_late; /* the recording is meant to hold the whole program, which has been running */
    uint64_t missed_ns, missed_threads, scan_ns;
    /* When windows opened and closed, by turns; the latest few. */
    uint64_t edge_count, edges_ns[EDGE_COUNT];
} state;

static bool is_on_starter(void)
{
    char name[16] = "";
    prctl(PR_GET_NAME, name);
    return strcmp(name, "pmtap-starter") == 0;
}

void collector_open(const pmtap_host *host, const struct sampling *sampling,
                    const struct problem *problem)
{
    static const char *const names[] = {"samples", "samples-cut", "samples-lost"};
    char reason[2 * sizeof problem->cause];
    snprintf(reason, sizeof reason, "%s%s%s", problem->cause, problem->cure ? "; " : "",
             problem->cure ? problem->cure : "");
    state = (__typeof__(state)){.host = host, .sampling = *sampling, .is_late = is_on_starter()};
    if (state.is_late && !problem->status)
        host->log(host, PMTAP_OK,
                  "the start of this process was not sampled, and counts as lost; "
                  "short_commands = on samples it");
    threads.count = 0; /* in a forked child, they were the parent's */
    for (size_t i = 0; i < METRIC_COUNT; i++)
        state.counts[i].metric =
            host->add_metric(host, &(pmtap_metric){.size = sizeof(pmtap_metric),
                                                   .kind = PMTAP_METRIC_DELTA,
                                                   .scope = PMTAP_OF_PROCESS,
                                                   .name = names[i],
                                                   .status = problem->status,
                                                   .reason = problem->status ? reason : NULL});
}

void collector_set_active(bool is_active)
{
    const uint64_t count = __atomic_load_n(&state.edge_count, __ATOMIC_RELAXED);
    if (count % 2 == is_active)
        return;
    __atomic_store_n(&state.edges_ns[count % EDGE_COUNT], state.host->now_ns(), __ATOMIC_RELAXED);
    /* Pairs with the acquire in was_active. */
    __atomic_store_n(&state.edge_count, count + 1, __ATOMIC_RELEASE);
}

/* A sample older than all the edges that are kept counts as lost. */
static bool was_active(uint64_t time_ns)
{
    const uint64_t count = __atomic_load_n(&state.edge_count, __ATOMIC_ACQUIRE);
    for (uint64_t passed = count; passed; passed--) {
        if (count - passed == EDGE_COUNT) {
            state.counts[LOST].word.u++;
            break;
        }
        if (__atomic_load_n(&state.edges_ns[(passed - 1) % EDGE_COUNT], __ATOMIC_RELAXED) <=
            time_ns)
            return passed % 2;
    }
    return false;
}

static void take_sample(pid_t tid, const struct sample *sample)
{
    struct stack stack;
    if (!was_active(sample->time_ns))
        return;
    if (!sample->registers) {
        state.counts[LOST].word.u++;
        return;
    }
    unwind(sample, &stack);
    state.is_map_in_doubt |= !stack.frames[stack.depth - 1].metric;
    state.counts[TAKEN].word.u++;
    state.counts[CUT].word.u += !stack.is_whole;
    state.host->emit(state.host, &(pmtap_record){.size = sizeof(pmtap_record),
                                                 .kind = PMTAP_RECORD_STACK,
                                                 .begin_ns = sample->time_ns,
                                                 .end_ns = sample->time_ns,
                                                 .correlation = (uint64_t)tid,
                                                 .count = state.sampling.period_ns,
                                                 .values = stack.frames,
                                                 .value_count = stack.depth,
                                                 .category = stack.is_whole ? PMTAP_STACK_WHOLE
                                                                            : PMTAP_STACK_CUT});
}

/* Libraries start a few brief threads of no account. */
static void take_birth(const struct birth_news *birth)
{
    enum { MANY = 8 };
    if (birth->pid == birth->parent_pid && threads_have_missed(&threads, (pid_t)birth->tid) &&
        ++state.missed_threads == MANY)
        state.host->log(state.host, PMTAP_E_ABSENT,
                        "many threads ended before they could be sampled; a higher "
                        "sample.frequency finds them sooner");
}

static void take_record(struct sampled_thread *thread)
{
    const struct perf_event_header *record = ring_peek(&thread->ring);
    if (record->type == PERF_RECORD_SAMPLE) {
        const struct sample sample = ring_sample(record);
        take_sample(thread->tid, &sample);
    } else if (record->type == PERF_RECORD_MMAP) {
        const struct mapping_news *news = (const void *)record;
        code_map_add(news->address, news->address + news->length, news->offset, news->path);
    } else if (record->type == PERF_RECORD_FORK) {
        take_birth((const void *)record);
    } else if (record->type == PERF_RECORD_LOST) {
        if (was_active(ring_next_time(&thread->ring)))
            state.counts[LOST].word.u += ((const struct loss_news *)record)->count;
        state.scan_ns = 0; /* news of a module may be among them */
        state.is_map_in_doubt = true;
    } else if (record->type == PERF_RECORD_THROTTLE) {
        state.host->log(state.host, PMTAP_E_BUSY,
                        "the kernel held samples back; lower sample.frequency, or raise "
                        "kernel.perf_event_max_sample_rate");
    }
    ring_pop(&thread->ring);
}

/* In order of time, since one thread may load the code that another runs. */
static void drain(uint64_t now_ns)
{
    static struct waiting {
        struct sampled_thread *thread;
        uint64_t time_ns;
    } queue[THREAD_MAX];
    unsigned count = 0;
    for (struct sampled_thread *thread = threads.all; thread < threads.all + threads.count;
         thread++) {
        ring_catch_up(&thread->ring);
        if (ring_has_more(&thread->ring)) {
            thread->active_ns = now_ns;
            queue[count++] = (struct waiting){thread, ring_next_time(&thread->ring)};
        }
    }
    while (count) {
        struct waiting *first = queue;
        for (unsigned i = 1; i < count; i++)
            first = queue[i].time_ns < first->time_ns ? &queue[i] : first;
        take_record(first->thread);
        if (ring_has_more(&first->thread->ring))
            first->time_ns = ring_next_time(&first->thread->ring);
        else
            *first = queue[--count];
    }
}

static void complain(int error)
{
    struct problem problem;
    if (error == ENOTDIR)
        problem_set(&problem, PMTAP_E_ABSENT, "mount /proc", "they cannot be listed");
    else if (error == E2BIG)
        problem_set(&problem, PMTAP_E_FULL, NULL, "there are more than %d", THREAD_MAX);
    else
        ring_explain(error, &problem);
    problem_log(&problem, state.host, "some threads are not sampled");
}

/* Returns the CPU time that went unsampled. */
static uint64_t go_round(uint64_t now_ns)
{
    const int error = threads_list(&threads);
    drain(now_ns);
    const struct census census = threads_tend(&threads, &state.sampling, now_ns);
    if (error || census.error)
        complain(error ? error : census.error);
    /* A thread without a ring tells of no module that it loads. */
    if (census.has_new_rings || (state.is_map_in_doubt && state.scan_ns + SECOND_NS < now_ns)) {
        code_map_scan();
        state.scan_ns = now_ns;
        state.is_map_in_doubt = false;
    }
    return census.missed_ns;
}

static void emit_counts(uint64_t now_ns)
{
    if (state.has_emitted && !state.counts[TAKEN].word.u && !state.counts[LOST].word.u)
        return;
    state.host->emit(state.host, &(pmtap_record){.size = sizeof(pmtap_record),
                                                 .kind = PMTAP_RECORD_SAMPLE,
                                                 .end_ns = now_ns,
                                                 .values = state.counts,
                                                 .value_count = METRIC_COUNT});
    state.has_emitted = true;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        state.counts[i].word.u = 0;
}

void collector_start(void)
{
    code_map_start(state.host);
    unwinder_start();
    const uint64_t earlier_ns = go_round(state.host->now_ns());
    if (state.is_late && was_active(state.host->now_ns()))
        state.missed_ns = earlier_ns;
}

uint64_t collector_poll(uint64_t now_ns)
{
    const uint64_t missed_ns = go_round(now_ns), period_ns = state.sampling.period_ns;
    if (missed_ns && was_active(now_ns))
        state.missed_ns += missed_ns;
    state.counts[LOST].word.u += state.missed_ns / period_ns;
    state.missed_ns %= period_ns;
    emit_counts(now_ns);
    const uint64_t interval_ns = SAMPLES_PER_POLL * period_ns;
    return now_ns + (interval_ns < LONGEST_INTERVAL_NS ? interval_ns : LONGEST_INTERVAL_NS);
}

void collector_close(void)
{
    threads_close(&threads);
    unwinder_stop();
}
