/* The kernels for any CPU, in C, and the list of all. */
#include "ceilings/kernels.h"

#define VECTOR(type) type __attribute__((vector_size(16), may_alias))
#define UNROLLED _Pragma("GCC unroll 16")

enum { ACCUMULATORS = 12 };

typedef VECTOR(uint64_t) integers;

/* Separate variables, since compilers keep an array in memory. */
#define EACH_ACCUMULATOR(X) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13)
#define LOAD(i) __typeof__(*vectors) x##i = vectors[i];
#define STEP(i) x##i = x##i * factor + addend;
#define STORE(i) vectors[i] = x##i;

#define ARITHMETIC(name, type)                                 \
    static void name(void *memory, uint64_t rounds)            \
    {                                                          \
        typedef VECTOR(type) vector;                           \
        vector *vectors = memory;                              \
        const vector factor = vectors[0], addend = vectors[1]; \
        EACH_ACCUMULATOR(LOAD)                                 \
        while (rounds--) {                                     \
            EACH_ACCUMULATOR(STEP)                             \
        }                                                      \
        EACH_ACCUMULATOR(STORE)                                \
    }

ARITHMETIC(portable_double, double)
ARITHMETIC(portable_single, float)

/* Keeps the compiler from merging passes. */
static void end_pass(void)
{
    __asm__ volatile("" ::: "memory");
}

static void portable_read(const struct stream *stream)
{
    const integers *a = stream->a, *end = a + stream->bytes / sizeof *a;
    integers *sums = stream->sums, even = sums[0], odd = sums[1];
    for (uint64_t pass = stream->passes; pass--; end_pass()) {
        for (const integers *at = a; at < end; at += 8) {
            even += (at[0] + at[2]) + (at[4] + at[6]);
            odd += (at[1] + at[3]) + (at[5] + at[7]);
        }
    }
    sums[0] = even;
    sums[1] = odd;
}

static void portable_update(const struct stream *stream)
{
    integers *a = stream->a;
    const integers addend = *(const integers *)stream->sums;
    const size_t count = stream->bytes / sizeof *a;
    for (uint64_t pass = stream->passes; pass--; end_pass()) {
        UNROLLED
        for (size_t i = 0; i < count; i++)
            a[i] += addend;
    }
}

static void portable_combine(const struct stream *stream)
{
    integers *a = stream->a;
    const integers *b = stream->b;
    const size_t count = stream->bytes / sizeof *a;
    for (uint64_t pass = stream->passes; pass--; end_pass()) {
        UNROLLED
        for (size_t i = 0; i < count; i++)
            a[i] += b[i];
    }
}

size_t kernels_usable(struct kernels usable[MOST_KERNELS])
{
    size_t count = kernels_of_x86(usable);
    count += kernels_of_arm(usable + count);
    usable[count] = (struct kernels){"portable",
                                     sizeof(integers),
                                     2 * ACCUMULATORS,
                                     {portable_double, portable_single},
                                     {portable_read, portable_update, portable_combine}};
    return count + 1;
}
