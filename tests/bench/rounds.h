/* The frame of the pair_* programs, which time begin and end pairs against a floor:
 *
 *   pair_TOOL SUBJECT ticks|reads ROUNDS PAIRS THREADS
 *
 * After one round to warm up, each round prints four times in nanoseconds a pair: the wall time of
 * the floor and of the subject, and then the whole process's CPU time in each. */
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

_Noreturn void fail(const char *what, const char *reason);

/* For what this machine cannot do. */
_Noreturn void skip(const char *what, const char *reason);

#endif
