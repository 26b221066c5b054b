/* The loops that are timed, for each set of vector instructions. They are in assembly, so that no
 * compiler or flag changes what they do. */
#ifndef PMTAP_CEILINGS_KERNELS_H
#define PMTAP_CEILINGS_KERNELS_H

#include <stddef.h>
#include <stdint.h>

enum { WIDEST_VECTOR = 256, MOST_VECTORS = 32, STREAM_UNIT = 8 * WIDEST_VECTOR };

/* `vectors` holds a factor, an addend and then the accumulators. In each round, every accumulator
 * takes a multiplication, an addition, or both. */
typedef void arithmetic_kernel(void *vectors, uint64_t rounds);

/* None stores to a line that it has not loaded, so a cache moves no bytes that go uncounted. */
enum pattern {
    PATTERN_READ,    /* sum += a[i] */
    PATTERN_UPDATE,  /* a[i] += the first vector of `sums` */
    PATTERN_COMBINE, /* a[i] += b[i] */
    PATTERNS
};

/* Over 64-bit integers, whose speed depends on no value. */
struct stream {
    void *a;
    const void *b;
    void *sums;      /* room for 8 vectors, which PATTERN_READ adds to */
    size_t bytes;    /* of each array; a positive multiple of STREAM_UNIT */
    uint64_t passes; /* at least 1 */
};

typedef void stream_kernel(const struct stream *stream);

/* All memory given to these is aligned to WIDEST_VECTOR. */
struct kernels {
    const char *name;
    size_t vector_bytes;
    unsigned operations;              /* in a round, on whole vectors; an FMA is two */
    arithmetic_kernel *arithmetic[2]; /* double, single */
    stream_kernel *streams[PATTERNS];
};

enum { MOST_KERNELS = 4 };

/* Those that this CPU runs, the fastest first. There is at least one. */
size_t kernels_usable(struct kernels usable[MOST_KERNELS]);

/* Likewise, without the portable ones. Each gives 0 on the other architecture. */
size_t kernels_of_x86(struct kernels *usable);
size_t kernels_of_arm(struct kernels *usable);

#endif
