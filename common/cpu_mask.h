/* Sets of CPUs by the kernel's numbers, and their text as taskset takes it: "0-3,8,16-30:2".
 * Nothing here uses the heap. */
#ifndef PMTAP_COMMON_CPU_MASK_H
#define PMTAP_COMMON_CPU_MASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CPU_MASK_BITS = 2048, CPU_MASK_WORDS = CPU_MASK_BITS / 64 };
enum { CPU_MASK_TEXT_SIZE = CPU_MASK_BITS * sizeof "2047" };

struct cpu_mask {
    uint64_t words[CPU_MASK_WORDS];
};

/* The first CPU from `from` on, or CPU_MASK_BITS. */
unsigned cpu_mask_next(const struct cpu_mask *mask, unsigned from);

#define EACH_CPU(cpu, mask)                                             \
    for (unsigned(cpu) = cpu_mask_next(mask, 0); (cpu) < CPU_MASK_BITS; \
         (cpu) = cpu_mask_next(mask, (cpu) + 1))

/* A CPU past the limit is in no set. */
void cpu_mask_add(struct cpu_mask *mask, unsigned cpu);
bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu);

void cpu_mask_join(struct cpu_mask *into, const struct cpu_mask *more);
unsigned cpu_mask_count(const struct cpu_mask *mask);
bool cpu_mask_within(const struct cpu_mask *part, const struct cpu_mask *whole);
bool cpu_mask_meets(const struct cpu_mask *a, const struct cpu_mask *b);
bool cpu_mask_equal(const struct cpu_mask *a, const struct cpu_mask *b);
struct cpu_mask cpu_mask_shifted(const struct cpu_mask *mask, unsigned by);

/* Returned by value, so `cpu_mask_text(x).text` lasts to the end of its statement. */
struct cpu_mask_text {
    char text[CPU_MASK_TEXT_SIZE];
};
struct cpu_mask_text cpu_mask_text(const struct cpu_mask *mask);

/* The text needs no terminator. Returns false, with an empty mask, if it is malformed or empty. */
bool cpu_mask_parse(struct cpu_mask *mask, const char *text, size_t length);

#endif
