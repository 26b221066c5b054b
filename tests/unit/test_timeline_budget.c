/* The choice of what goes into a trace, at sizes that whole exports would take too long for. */
#include "export/trace_budget.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Offers durations `unit`, 2 * `unit` and so on, in both passes. */
static struct budget offer_slices(uint64_t limit, bool weighs, struct baggage baggage,
                                  uint64_t count, uint64_t unit)
{
    struct budget budget;
    budget_start(&budget, limit, weighs);
    for (uint64_t i = 1; i <= count; i++)
        assert_false(budget_takes_slice(&budget, i * unit, baggage, 1));
    budget_settle(&budget);
    for (uint64_t i = 1; i <= count; i++)
        budget_takes_slice(&budget, i * unit, baggage, 1);
    budget_free(&budget);
    assert_int_equal(budget.slices.offered, count);
    return budget;
}

static void the_longest_are_kept_at_every_scale(void **state)
{
    (void)state;
    for (uint64_t unit = 1; unit < UINT64_C(1) << 50; unit *= 7) {
        struct budget budget = offer_slices(1000, false, (struct baggage){0}, 10000, unit);
        assert_int_equal(budget.slices.taken, 1000);
        assert_in_range(budget.longest_left_out, 9000 * unit, 9036 * unit);
    }
}

static void slices_of_no_duration_fill_the_limit_too(void **state)
{
    (void)state;
    assert_int_equal(offer_slices(300, false, (struct baggage){0}, 1000, 0).slices.taken, 300);
}

static void arguments_count_only_against_the_default_limit(void **state)
{
    (void)state;
    struct baggage as_two_slices = {.arguments = 2, .bytes = 100};
    assert_int_equal(offer_slices(900, true, as_two_slices, 5000, 1).slices.taken, 300);
    assert_int_equal(offer_slices(900, false, as_two_slices, 5000, 1).slices.taken, 900);
}

static void a_limit_too_large_to_reach_is_none(void **state)
{
    (void)state;
    assert_int_equal(offer_slices(UINT64_C(1) << 63, false, (struct baggage){0}, 9, 1).slices.taken,
                     9);
}

static void points_get_what_slices_leave_and_the_rare_stay_whole(void **state)
{
    (void)state;
    static const uint64_t offered[] = {100000, 20000, 200}, expected[] = {400, 400, 200};
    struct budget budget;
    budget_start(&budget, 1000, false);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t series = 0; series < sizeof offered / sizeof *offered; series++) {
            uint64_t taken = 0;
            for (uint64_t i = 0; i < offered[series]; i++)
                taken += budget_takes_point(&budget, series, (struct baggage){0});
            assert_int_equal(taken, pass ? expected[series] : 0);
        }
        if (!pass)
            budget_settle(&budget);
    }
    budget_free(&budget);
}

/* A running process records more between the passes. */
static void what_comes_late_is_kept_while_there_is_room(void **state)
{
    (void)state;
    struct budget budget;
    budget_start(&budget, 10, false);
    budget_takes_slice(&budget, 500, (struct baggage){0}, 1);
    budget_settle(&budget);
    assert_true(budget_takes_slice(&budget, 0, (struct baggage){0}, 1));
    assert_true(budget_takes_slice(&budget, UINT64_MAX, (struct baggage){0}, 1));
    assert_true(budget_takes_point(&budget, 1, (struct baggage){0}));
    budget_free(&budget);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_longest_are_kept_at_every_scale),
        cmocka_unit_test(slices_of_no_duration_fill_the_limit_too),
        cmocka_unit_test(arguments_count_only_against_the_default_limit),
        cmocka_unit_test(a_limit_too_large_to_reach_is_none),
        cmocka_unit_test(points_get_what_slices_leave_and_the_rare_stay_whole),
        cmocka_unit_test(what_comes_late_is_kept_while_there_is_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
