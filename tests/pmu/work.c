/* Regions that hold a known number of instructions: work SCENARIO [NUMBER]...
 * A NUMBER is mostly a count of laps, and then also the name of the region that runs them. */
#include <pmtap.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>

#include "require.h"
#include "witness.h"

enum { MOST_THREADS = 8, MOST_COUNTERS = 64, TURNS = 10 };

/* A lap is 500 instructions. An emulator drops the nops but counts them, so that 2^32
 * instructions take it a fraction of a second. */
__attribute__((noinline)) static void run_laps(long laps)
{
#ifdef __aarch64__
    __asm__ volatile("1: .rept 498; nop; .endr; subs %0, %0, 1; b.ne 1b" : "+r"(laps) : : "cc");
#else
    __asm__ volatile("1: .rept 498; nop; .endr; dec %0; jnz 1b" : "+r"(laps) : : "cc");
#endif
}

static long number(const char *word)
{
    const long value = word ? strtol(word, NULL, 10) : 0;
    require(value > 0, "a positive number");
    return value;
}

/* Not inlined, so that every region has the same instructions around its laps. */
__attribute__((noinline)) static void measure(pmtap_id region, long laps)
{
    pmtap_enter(region);
    run_laps(laps);
    pmtap_leave(region);
}

/* CALLS LAPS...; prints the number of read() calls after the thread's first region. */
static void loops(char **words)
{
    const long calls = number(*words++);
    measure(pmtap_region("first"), 1);
    usleep(5000); /* Otherwise pmtap's new thread might take the CPU in a short region. */
    const long reads = count_reads();
    for (; *words; words++)
        for (long call = 0; call < calls; call++)
            measure(pmtap_region(*words), number(*words));
    printf("%ld\n", count_reads() - reads);
}

/* LAPS...; each region runs LAPS before "inner", 2 x LAPS in it, and 4 x LAPS after it. */
static void nested(char **words)
{
    for (; *words; words++) {
        const pmtap_id outer = pmtap_region(*words), inner = pmtap_region("inner");
        const long laps = number(*words);
        pmtap_enter(outer);
        run_laps(laps);
        measure(inner, 2 * laps);
        run_laps(4 * laps);
        pmtap_leave(outer);
    }
}

static pthread_barrier_t all_started;

static void *take_turns(void *word)
{
    const pmtap_id region = pmtap_region(word);
    const long laps = number(word) / TURNS;
    measure(pmtap_region("first"), 1);
    pthread_barrier_wait(&all_started);
    pmtap_enter(region);
    for (int turn = 0; turn < TURNS; turn++) {
        run_laps(laps);
        sched_yield();
    }
    pmtap_leave(region);
    return NULL;
}

/* LAPS...; a thread for each, and all at once. */
static void threads(char **words)
{
    pthread_t started[MOST_THREADS];
    unsigned count = 0;
    while (count < MOST_THREADS && words[count])
        count++;
    require(pthread_barrier_init(&all_started, NULL, count) == 0, "pthread_barrier_init");
    for (unsigned i = 0; i < count; i++)
        require(pthread_create(&started[i], NULL, take_turns, words[i]) == 0, "pthread_create");
    for (unsigned i = 0; i < count; i++)
        pthread_join(started[i], NULL);
}

static void *work_unmarked(void *word)
{
    pthread_barrier_wait(&all_started);
    run_laps(number(word));
    return NULL;
}

/* LAPS LAPS LAPS; for the main thread, which alone has a region, for a thread that is older than
 * the recording, and for one that starts within the region. */
static void team(char **words)
{
    pthread_t older, younger;
    require(words[0] && words[1], "three numbers");
    require(pthread_barrier_init(&all_started, NULL, 3) == 0, "pthread_barrier_init");
    require(pthread_create(&older, NULL, work_unmarked, words[1]) == 0, "the older thread");
    PMTAP_BEGIN("team");
    require(pthread_create(&younger, NULL, work_unmarked, words[2]) == 0, "the younger thread");
    work_unmarked(words[0]);
    pthread_join(older, NULL);
    pthread_join(younger, NULL);
    PMTAP_END("team");
}

static void *run_sealed(void *word)
{
    const pmtap_id region = pmtap_region("sealed");
    const long calls = number(word);
    measure(pmtap_region("first"), 1);
    forbid_system_calls();
    for (long call = 0; call < calls; call++)
        measure(region, 1);
    syscall(SYS_exit, 0);
    return NULL;
}

/* CALLS; regions of one lap on a thread that may make no system call. */
static void sealed(char **words)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_sealed, *words) == 0, "pthread_create");
    pthread_join(thread, NULL);
}

/* LAPS LAPS; pinned events take every counter between the two parts of "robbed", and give them
 * back after "without". */
static void robbed(char **words)
{
    const long before = number(words[0]), after = number(words[1]);
    int thieves[MOST_COUNTERS], count = 0;
    PMTAP_BEGIN("robbed");
    run_laps(before);
    while (count < MOST_COUNTERS && (thieves[count] = pin_instructions(false)) >= 0)
        count++;
    run_laps(after);
    PMTAP_END("robbed");
    measure(pmtap_region("without"), after);
    while (count)
        close(thieves[--count]);
    /* The kernel offers a free counter again at its next rotation or switch of threads. */
    usleep(10000);
    measure(pmtap_region("restored"), after);
}

/* As loops, with one counter taken from before start-up, as by the NMI watchdog. */
static void watched(char **words)
{
    require(pin_instructions(false) >= 0, "a pinned counter");
    loops(words);
}

/* STEPS LAPS; each step has the region "every", and then "even" or "odd". */
static void steps(char **words)
{
    const long count = number(words[0]), laps = number(words[1]);
    for (long step = 0; step < count; step++) {
        measure(pmtap_region("every"), laps);
        measure(pmtap_region(step % 2 ? "odd" : "even"), laps);
        pmtap_step();
    }
}

static void probe(char **words)
{
    (void)words;
    puts(pin_instructions(false) < 0 ? "none" : offers_registers() ? "registers" : "read");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(char **words);
    } scenarios[] = {{"loops", loops},   {"nested", nested}, {"threads", threads},
                     {"sealed", sealed}, {"robbed", robbed}, {"watched", watched},
                     {"steps", steps},   {"team", team},     {"probe", probe}};
    if (getenv("REFUSE_COUNTER_PAGES"))
        refuse_counter_pages();
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run(argv + 2);
            return 0;
        }
    }
    fputs("work: no such scenario\n", stderr);
    return 2;
}
