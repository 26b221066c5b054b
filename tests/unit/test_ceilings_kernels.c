/* Each kernel that this CPU runs does the operations and moves the bytes that it is credited with.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ceilings/workload.h"

enum { VECTORS_BYTES = MOST_VECTORS * WIDEST_VECTOR, KB = 1024 };

static struct kernels usable[MOST_KERNELS];
static size_t usable_count;

static _Alignas(WIDEST_VECTOR) union {
    double doubles[VECTORS_BYTES / sizeof(double)];
    float floats[VECTORS_BYTES / sizeof(float)];
} vectors;

/* In each of 5 rounds, from 1, with a factor of 2 and an addend of 3. */
static unsigned operations_behind(double value)
{
    enum { UNTOUCHED = 1, ADDED = 16, MULTIPLIED = 32, PRODUCT_ADDED = 31, BOTH_IN_TURN = 125 };
    if (value == UNTOUCHED)
        return 0;
    if (value == ADDED || value == MULTIPLIED)
        return 1;
    assert_true(value == PRODUCT_ADDED || value == BOTH_IN_TURN);
    return 2;
}

static void check_arithmetic(const struct kernels *kernels, bool is_single)
{
    const size_t size = is_single ? sizeof(float) : sizeof(double);
    const size_t lanes = kernels->vector_bytes / size, count = VECTORS_BYTES / size;
    for (size_t i = 0; i < count; i++) {
        const float value = i < lanes ? 2.0F : i < 2 * lanes ? 3.0F : 1.0F;
        if (is_single)
            vectors.floats[i] = value;
        else
            vectors.doubles[i] = value;
    }
    kernels->arithmetic[is_single](&vectors, 5);
    size_t operations = 0;
    for (size_t i = 2 * lanes; i < count; i++)
        operations += operations_behind(is_single ? vectors.floats[i] : vectors.doubles[i]);
    assert_int_equal(operations, kernels->operations * lanes);
}

static void every_claimed_operation_shows_in_a_result(void **state)
{
    (void)state;
    for (const struct kernels *kernels = usable; kernels < usable + usable_count; kernels++) {
        check_arithmetic(kernels, false);
        check_arithmetic(kernels, true);
    }
}

static uint64_t sum_of(const void *words, size_t bytes)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes / sizeof sum; i++)
        sum += ((const uint64_t *)words)[i];
    return sum;
}

static void check_stream(const struct kernels *kernels, enum pattern pattern)
{
    enum { WORDS = STREAM_UNIT / sizeof(uint64_t), USED = 2 * WORDS, ALL = 3 * WORDS, PASSES = 3 };
    static _Alignas(WIDEST_VECTOR) uint64_t a[ALL], b[ALL], sums[WORDS];
    for (uint64_t i = 0; i < ALL; i++) {
        a[i] = i * i;
        b[i] = i + 1;
        sums[i % WORDS] = 7;
    }
    const uint64_t sum_of_a = sum_of(a, USED * sizeof *a), sums_before = sum_of(sums, sizeof sums);
    kernels->streams[pattern](&(struct stream){a, b, sums, USED * sizeof *a, PASSES});
    for (uint64_t i = 0; i < ALL; i++) {
        const uint64_t added = pattern == PATTERN_UPDATE ? 7 : pattern == PATTERN_READ ? 0 : i + 1;
        assert_int_equal(a[i], i * i + (i < USED ? PASSES * added : 0));
        assert_int_equal(b[i], i + 1);
    }
    assert_int_equal(sum_of(sums, sizeof sums) - sums_before,
                     pattern == PATTERN_READ ? PASSES * sum_of_a : 0);
}

static void streams_reach_every_word_in_every_pass_and_no_other(void **state)
{
    (void)state;
    for (const struct kernels *kernels = usable; kernels < usable + usable_count; kernels++)
        for (enum pattern pattern = 0; pattern < PATTERNS; pattern++)
            check_stream(kernels, pattern);
}

static void fill(void *words, size_t bytes, uint64_t value)
{
    for (size_t i = 0; i < bytes / sizeof value; i++)
        ((uint64_t *)words)[i] = value;
}

/* With ones everywhere, each step of a pattern adds 1 to the sum of all words. */
static void check_batches(struct workload *workload, enum ceiling kind, enum pattern pattern)
{
    static const unsigned bytes_a_step[] = {
        [PATTERN_READ] = 8, [PATTERN_UPDATE] = 16, [PATTERN_COMBINE] = 24};
    const size_t bytes = workload->seat->bytes[kind];
    const uint64_t *words = (const uint64_t *)workload->data[kind];
    fill(workload->data[kind], bytes, 1);
    fill(workload->sums, STREAM_UNIT, 1);
    uint64_t moved = 0;
    do
        moved += workload_batch(workload, kind, pattern);
    while (workload->done[kind]);
    const uint64_t steps = sum_of(words, bytes) + sum_of(workload->sums, STREAM_UNIT) -
                           (bytes + STREAM_UNIT) / sizeof *words;
    assert_true(steps >= bytes / sizeof *words / 2);
    assert_int_equal(moved, steps * bytes_a_step[pattern]);
    const size_t changed = bytes / sizeof *words / (pattern == PATTERN_COMBINE ? 2 : 1);
    assert_memory_equal(words, words + 1, (changed - 1) * sizeof *words);
}

static void a_batch_counts_what_it_did(void **state)
{
    (void)state;
    const struct seat seat = {
        .bytes = {[CEILING_L1] = 24 * (size_t)KB, [CEILING_MEMORY] = 604 * (size_t)KB}};
    struct workload workload;
    for (const struct kernels *kernels = usable; kernels < usable + usable_count; kernels++) {
        assert_int_equal(workload_map(&workload, kernels, &seat), 0);
        workload_fill(&workload);
        for (enum pattern pattern = 0; pattern < PATTERNS; pattern++) {
            check_batches(&workload, CEILING_L1, pattern);
            check_batches(&workload, CEILING_MEMORY, pattern);
        }
        /* From ones, each addition shows as 1, and goes with one multiplication. */
        const uint64_t doubles = workload_batch(&workload, CEILING_DOUBLE, 0);
        double additions = 0;
        for (size_t i = 0; i < VECTORS_BYTES / sizeof(double); i++)
            additions += ((const double *)workload.vectors[CEILING_DOUBLE])[i] - 1;
        assert_int_equal(doubles, 2 * (uint64_t)additions);
        assert_int_equal(workload_batch(&workload, CEILING_SINGLE, 0), 2 * doubles);
        workload_unmap(&workload);
    }
}

int main(void)
{
    usable_count = kernels_usable(usable);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_claimed_operation_shows_in_a_result),
        cmocka_unit_test(streams_reach_every_word_in_every_pass_and_no_other),
        cmocka_unit_test(a_batch_counts_what_it_did),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
