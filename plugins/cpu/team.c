#include "team.h"

#include "batches.h"
#include "own_threads.h"
#include "sysfs_files.h"

#include <fcntl.h>

enum { MAX_FOUNDERS = 4096, ATTEMPTS = 3 };

struct roll {
    unsigned count;
    pid_t tids[MAX_FOUNDERS];
};

/* Static, since a thread's callbacks have no heap. What is never touched takes no memory. */
static struct open_batches founders[MAX_FOUNDERS];
static unsigned founder_count;

static int open_tasks(void)
{
    return (int)direct_syscall(SYS_openat, AT_FDCWD, TASK_DIRECTORY,
                               O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool is_pmtaps_own(int tasks, const char *tid)
{
    char name[32];
    const int task = pmtap_cpu_open_below(tasks, tid);
    pmtap_cpu_read_text(task, "comm", name, sizeof name);
    small_file_close(task);
    return is_pmtaps_thread_name(name);
}

static bool is_on(const struct roll *roll, pid_t tid)
{
    for (unsigned i = 0; i < roll->count; i++)
        if (roll->tids[i] == tid)
            return true;
    return false;
}

static int call_roll(struct roll *roll)
{
    struct listing tasks = {.directory = open_tasks()};
    const char *name;
    uint64_t tid;
    roll->count = 0;
    while ((name = listing_next(&tasks)) && roll->count < MAX_FOUNDERS)
        if (!is_pmtaps_own(tasks.directory, name) && pmtap_cpu_take_number(&name, &tid))
            roll->tids[roll->count++] = (pid_t)tid;
    small_file_close(tasks.directory);
    if (roll->count == MAX_FOUNDERS || tasks.directory == -EMFILE)
        return EMFILE;
    /* /proc may be missing, or that of another PID namespace. */
    return is_on(roll, getpid()) ? 0 : ENOTDIR;
}

static bool has_newcomer(const struct roll *before, const struct roll *after)
{
    /* Threads are listed from the oldest on. */
    return !is_on(before, after->tids[after->count - 1]);
}

void pmtap_cpu_close_team(void)
{
    while (founder_count)
        pmtap_cpu_close_batches(&founders[--founder_count]);
}

static int open_on_each(const struct plan *plan, const struct roll *roll)
{
    for (unsigned i = 0; i < roll->count; i++) {
        const int error = pmtap_cpu_open_batches(plan, &founders[founder_count], roll->tids[i]);
        if (error && error != ESRCH)
            return error;
        founder_count += !error;
    }
    return 0;
}

/* The roll is complete before the first counter opens, so no founder is an heir too. A thread that
 * starts meanwhile may be neither, which calls for another attempt. */
int pmtap_cpu_open_team(const struct plan *plan)
{
    static struct roll before, after;
    founder_count = 0; /* in a forked child, they were the parent's */
    for (int attempt = 1; plan->batch_count; attempt++) {
        int error = call_roll(&before);
        error = error ? error : open_on_each(plan, &before);
        if (!error &&
            (attempt == ATTEMPTS || call_roll(&after) != 0 || !has_newcomer(&before, &after)))
            break;
        pmtap_cpu_close_team();
        if (attempt == ATTEMPTS)
            return error;
    }
    return 0;
}

void pmtap_cpu_turn_team(const struct plan *plan, unsigned turn)
{
    for (unsigned i = 0; i < founder_count; i++)
        pmtap_cpu_take_turn(plan, &founders[i], turn);
}

bool pmtap_cpu_read_team(const struct plan *plan, uint64_t *words)
{
    const unsigned end = word_count(plan);
    uint64_t more[MAX_WORDS] = {0};
    memset(words, 0, end * sizeof *words);
    for (unsigned i = 0; i < founder_count; i++) {
        if (!pmtap_cpu_read_batches(plan, &founders[i], more))
            return false;
        for (unsigned word = WORD_ALL_TURNS; word < end; word++)
            words[word] += more[word];
    }
    return true;
}
