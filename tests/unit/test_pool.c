/* The pool of timeline blocks, and when it wakes the drain. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "pool.h"

enum { BLOCKS = 8 };

static struct pmtap_arena_header header;
static struct pmtap_block blocks[BLOCKS];
static const struct pmtap_arena arena = {
    .header = &header, .sizes.blocks = BLOCKS, .blocks = blocks};

static int fill_pool(void **state)
{
    (void)state;
    header = (struct pmtap_arena_header){0};
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = (struct pmtap_block){0};
    pmtap_pool_init(&arena);
    return 0;
}

static void gives_out_each_block_once(void **state)
{
    (void)state;
    unsigned taken = 0;
    for (size_t i = 0; i < BLOCKS; i++)
        taken |= 1u << pmtap_pool_take(&arena);
    assert_int_equal(taken, ((1u << BLOCKS) - 1) << 1);
    assert_int_equal(pmtap_pool_take(&arena), 0);
    pmtap_pool_seal(&arena, 2, 0);
    pmtap_pool_give(&arena, 2);
    assert_int_equal(pmtap_pool_take(&arena), 3);
}

static void wakes_the_drain_once_at_half(void **state)
{
    (void)state;
    for (size_t sealed = 1; sealed <= BLOCKS; sealed++) {
        pmtap_pool_seal(&arena, pmtap_pool_take(&arena) - 1, 0);
        assert_int_equal(pmtap_pool_claim_wake(&arena), sealed == BLOCKS / 2);
    }
}

static void leaves_blocks_that_threads_hold_out_of_the_half(void **state)
{
    (void)state;
    for (size_t held = 0; held < BLOCKS - 2; held++)
        pmtap_pool_take(&arena);
    assert_false(pmtap_pool_claim_wake(&arena));
    pmtap_pool_seal(&arena, pmtap_pool_take(&arena) - 1, 0);
    assert_true(pmtap_pool_claim_wake(&arena));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(gives_out_each_block_once, fill_pool),
        cmocka_unit_test_setup(wakes_the_drain_once_at_half, fill_pool),
        cmocka_unit_test_setup(leaves_blocks_that_threads_hold_out_of_the_half, fill_pool)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
