#include "thread.h"

#include "team.h"

#include <errno.h>
#include <stddef.h>
#include <sys/resource.h>
#include <time.h>

static int fail_once(const pmtap_host *host, atomic_bool *warned, int status, const char *text)
{
    if (!atomic_load_explicit(warned, memory_order_relaxed) && !atomic_exchange(warned, true))
        host->log(host, status, text);
    return status;
}

static int fail_to_open(struct cpu_backend *cpu, int error)
{
    if (error == EMFILE || error == ENFILE)
        return fail_once(cpu->host, &cpu->warned_of_open, PMTAP_E_FULL,
                         "some threads have no counters, so that the program keeps half of its "
                         "file descriptors; raise ulimit -n or name fewer events");
    return fail_once(cpu->host, &cpu->warned_of_open, PMTAP_E_FAILED,
                     "some threads have no counters: the kernel refused events that it had "
                     "allowed at start-up");
}

static int fail_to_open_team(const pmtap_host *host, int error)
{
    const bool is_full = error == EMFILE || error == ENFILE;
    const int status = is_full ? PMTAP_E_FULL : PMTAP_E_FAILED;
    host->log(host, status,
              is_full ? "nothing is counted: scope = process needs more file descriptors; raise "
                        "ulimit -n or name fewer events"
              : error == ENOTDIR
                  ? "nothing is counted: scope = process needs " TASK_DIRECTORY
                  : "nothing is counted: the kernel refused events for one of the threads");
    return status;
}

static struct open_batches *batches_of(struct cpu_thread *thread)
{
    return &thread->open;
}

int pmtap_cpu_thread_open(void *self, void *thread, uint32_t tid)
{
    struct cpu_backend *cpu = self;
    if (cpu->plan.heirs == NO_HEIRS) {
        const int error = pmtap_cpu_open_batches(&cpu->plan, batches_of(thread), 0);
        return error ? fail_to_open(cpu, error) : PMTAP_OK;
    }
    /* The main thread's regions have this thread's events already. */
    if (tid != (uint32_t)getpid())
        return PMTAP_E_ABSENT;
    const int error = pmtap_cpu_open_team(&cpu->plan);
    return error ? fail_to_open_team(cpu->host, error) : PMTAP_OK;
}

static void note_turn(struct cpu_backend *cpu, struct cpu_thread *thread)
{
    const uint64_t turn = UINT64_C(1) << thread->step % cpu->plan.turn_count;
    if (!(thread->turns_had & turn))
        cpu->turns_had |= turn;
    thread->turns_had |= turn;
}

static bool lacks_a_turn(const struct plan *plan, uint64_t turns_had)
{
    return turns_had != (UINT64_C(1) << plan->turn_count) - 1;
}

void pmtap_cpu_thread_step(void *self, void *thread, const pmtap_phase *phase)
{
    struct cpu_backend *cpu = self;
    struct cpu_thread *state = thread;
    const struct plan *plan = &cpu->plan;
    if (!plan->turn_count)
        return;
    /* This cannot wait for thread_close, which the threads of a pool never reach. */
    if (state->depth && phase->step - state->step >= plan->turn_count &&
        lacks_a_turn(plan, state->turns_had))
        fail_once(cpu->host, &cpu->warned_of_turns, PMTAP_E_ABSENT,
                  "some events had no turn on a thread that stayed inside one region while another "
                  "made the steps; give each thread a region in every step, or use "
                  "cpu.multiplex = kernel");
    state->step = phase->step;
    const unsigned turn = (unsigned)(phase->step % plan->turn_count) + 1;
    if (plan->heirs == NO_HEIRS)
        pmtap_cpu_take_turn(plan, &state->open, turn);
    else
        pmtap_cpu_turn_team(plan, turn);
    if (state->depth)
        note_turn(cpu, state);
}

void pmtap_cpu_region_edge(void *self, void *thread, int is_begin, uint64_t token, const char *name)
{
    (void)token, (void)name;
    struct cpu_backend *cpu = self;
    struct cpu_thread *state = thread;
    if (!cpu->plan.turn_count)
        return;
    state->depth = is_begin ? state->depth + 1 : state->depth - 1;
    note_turn(cpu, state);
}

/* Other threads may well end before the steps begin. */
static void warn_of_missed_turns(struct cpu_backend *cpu)
{
    const pmtap_host *host = cpu->host;
    if (!lacks_a_turn(&cpu->plan, cpu->turns_had) ||
        direct_syscall(SYS_gettid, 0, NULL, 0) != getpid())
        return;
    const bool has_enough_steps = host->step(host) + 1 >= cpu->plan.turn_count;
    fail_once(host, &cpu->warned_of_turns, PMTAP_E_ABSENT,
              has_enough_steps
                  ? "some events had no turn, since no region was recorded in their steps; have "
                    "a region in every step, or use cpu.multiplex = kernel"
                  : "the program made too few steps for every event to have its turn; call "
                    "pmtap_step, set schedule.step_region, or use cpu.multiplex = kernel");
}

void pmtap_cpu_thread_close(void *self, void *thread)
{
    struct cpu_backend *cpu = self;
    if (cpu->plan.turn_count)
        warn_of_missed_turns(cpu);
    if (cpu->plan.heirs == NO_HEIRS)
        pmtap_cpu_close_batches(batches_of(thread));
    else
        pmtap_cpu_close_team();
}

static bool read_cpu_time(clockid_t clock, uint64_t *words)
{
    struct timespec time = {0, 0};
    long result = direct_syscall(SYS_clock_gettime, clock, &time, 0);
    words[WORD_CPU_TIME] = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return result == 0;
}

static bool read_usage(int who, uint64_t *words)
{
    struct rusage usage;
    usage.ru_minflt = usage.ru_majflt = 0;
    long result = direct_syscall(SYS_getrusage, who, &usage, 0);
    words[WORD_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
    words[WORD_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    words[WORD_FAULTS] = words[WORD_MINOR_FAULTS] + words[WORD_MAJOR_FAULTS];
    return result == 0;
}

static inline bool read_any(const struct plan *plan, const struct open_batches *open,
                            uint64_t *words)
{
    if (plan->heirs != NO_HEIRS)
        return pmtap_cpu_read_team(plan, words);
    if (plan->turn_count || plan->is_hybrid)
        return pmtap_cpu_read_batches(plan, open, words);
    for (unsigned i = 0; i < plan->batch_count; i++)
        if (!read_batch(&plan->batches[i], open, words))
            return false;
    return true;
}

int pmtap_cpu_thread_read(void *self, void *thread, uint64_t *slots)
{
    struct cpu_backend *cpu = self;
    const struct plan *plan = &cpu->plan;
    uint64_t words[MAX_WORDS];
    /* Reopening would restart the counts under the regions that are open. */
    if (!read_any(plan, batches_of(thread), words))
        return fail_once(cpu->host, &cpu->warned_of_loss, PMTAP_E_GONE,
                         "the program closed a thread's counters, so that thread has none "
                         "from then on");
    if ((plan->reads_cpu_time &&
         !read_cpu_time(plan->heirs ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID, words)) ||
        (plan->reads_usage && !read_usage(plan->heirs ? RUSAGE_SELF : RUSAGE_THREAD, words)))
        return fail_once(cpu->host, &cpu->warned_of_loss, PMTAP_E_DENIED,
                         "the kernel refused to give a thread's CPU time or page faults");
    for (unsigned i = 0; i < cpu->slot_count; i++)
        slots[i] = words[cpu->slot_words[i]];
    return PMTAP_OK;
}
