#include "thread.h"

#include <errno.h>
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

void pmtap_cpu_thread_close(void *self, void *thread)
{
    (void)self;
    struct cpu_thread *state = thread;
    pmtap_cpu_close_counters(state->counters, state->counter_count);
    state->counter_count = 0;
}

int pmtap_cpu_thread_open(void *self, void *thread, uint32_t tid)
{
    (void)tid;
    struct cpu_backend *cpu = self;
    struct cpu_thread *state = thread;
    for (unsigned i = 0; i < cpu->plan.group_count; i++) {
        const struct group *group = &cpu->plan.groups[i];
        struct counter **members = &state->counters[group->first];
        int error = pmtap_cpu_open_group(&cpu->plan.codes[group->first], group->count, members);
        if (error) {
            pmtap_cpu_thread_close(self, thread);
            return fail_to_open(cpu, error);
        }
        state->counter_count += group->count;
        /* On a hybrid CPU, a move in mid-read could name a register that the new core lacks. */
        if (!group->has_software && !cpu->plan.is_hybrid)
            pmtap_cpu_map_group(members, group->count);
    }
    return PMTAP_OK;
}

static bool read_pages(struct counter *const *members, unsigned count, uint64_t *words)
{
    struct counter_times times;
    if (!read_page(members[0]->page, &words[WORD_FIRST_COUNT], &times))
        return false;
    words[WORD_ENABLED] = times.enabled;
    words[WORD_RUNNING] = times.running;
    for (unsigned i = 1; i < count; i++)
        if (!read_page(members[i]->page, &words[group_words(i)], NULL))
            return false;
    return true;
}

static void keep_rising(uint64_t *value, uint64_t *latest)
{
    if (*value < *latest)
        *value = *latest;
    *latest = *value;
}

/* Not inlined, so that the plain read() path has few registers to save. */
__attribute__((noinline)) static bool read_mapped_group(struct counter *const *members,
                                                        unsigned count, uint64_t *words)
{
    if (!read_pages(members, count, words) && !read_group(members[0], count, words))
        return false;
    /* An extrapolated time can be ahead of the kernel's next one, and a step back would wrap. */
    keep_rising(&words[WORD_ENABLED], &members[0]->latest.enabled);
    keep_rising(&words[WORD_RUNNING], &members[0]->latest.running);
    return true;
}

static void add_to_original(const struct group *copy, uint64_t *words)
{
    words[copy->adds_to + WORD_RUNNING] += words[copy->word + WORD_RUNNING];
    for (unsigned i = 0; i < copy->count; i++)
        words[copy->adds_to + group_words(i)] += words[copy->word + group_words(i)];
}

static bool read_cpu_time(uint64_t *words)
{
    struct timespec time = {0, 0};
    long result = direct_syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time, 0);
    words[WORD_CPU_TIME] = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    return result == 0;
}

static bool read_usage(uint64_t *words)
{
    struct rusage usage;
    usage.ru_minflt = usage.ru_majflt = 0;
    long result = direct_syscall(SYS_getrusage, RUSAGE_THREAD, &usage, 0);
    words[WORD_MINOR_FAULTS] = (uint64_t)usage.ru_minflt;
    words[WORD_MAJOR_FAULTS] = (uint64_t)usage.ru_majflt;
    words[WORD_FAULTS] = words[WORD_MINOR_FAULTS] + words[WORD_MAJOR_FAULTS];
    return result == 0;
}

int pmtap_cpu_thread_read(void *self, void *thread, uint64_t *slots)
{
    struct cpu_backend *cpu = self;
    const struct plan *plan = &cpu->plan;
    const struct cpu_thread *state = thread;
    uint64_t words[MAX_WORDS];
    for (unsigned i = 0; i < plan->group_count; i++) {
        const struct group *group = &plan->groups[i];
        struct counter *const *members = &state->counters[group->first];
        /* Reopening would restart the counts under the regions that are open. */
        if (members[0]->page ? !read_mapped_group(members, group->count, &words[group->word])
                             : !read_group(members[0], group->count, &words[group->word]))
            return fail_once(cpu->host, &cpu->warned_of_loss, PMTAP_E_GONE,
                             "the program closed a thread's counters, so that thread has none "
                             "from then on");
        if (group->adds_to)
            add_to_original(group, words);
    }
    if ((plan->reads_cpu_time && !read_cpu_time(words)) ||
        (plan->reads_usage && !read_usage(words)))
        return fail_once(cpu->host, &cpu->warned_of_loss, PMTAP_E_DENIED,
                         "the kernel refused to give a thread's CPU time or page faults");
    for (unsigned i = 0; i < cpu->slot_count; i++)
        slots[i] = words[cpu->slot_words[i]];
    return PMTAP_OK;
}
