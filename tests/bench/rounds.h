/* The frame of the pair_* programs, which time begin and end pairs against a floor:
 *
 *   pair_TOOL SUBJECT ticks|reads|alone ROUNDS PAIRS THREADS
 *
 * The floor `alone` is the subject itself, on one thread at a time. After one round to warm up,
 * each round prints six times in nanoseconds a pair, each for the floor and then for the subject:
 * wall time, the whole process's CPU time, and the CPU time of the threads that made the pairs. */
#ifndef PMTAP_BENCH_ROUNDS_H
#define PMTAP_BENCH_ROUNDS_H

/* Keeps the compiler from moving a load out of a loop, as real work between the calls would. */
#define WORK() __asm__ volatile("" ::: "memory")

struct subject {
    const char *name;
    void (*run)(long pairs);
    void (*prepare)(void); /* optional; once, before any thread starts */
};

/* `subjects` ends with a null name. `settle`, if given, finishes a round's background work, and
 * counts towards the CPU time only. */
int run_rounds(int argc, char **argv, const struct subject *subjects, void (*settle)(void));

__attribute__((noreturn)) void fail(const char *what, const char *reason);

/* For what this machine cannot do. */
__attribute__((noreturn)) void skip(const char *what, const char *reason);

#endif
