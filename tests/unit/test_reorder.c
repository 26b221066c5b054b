/* Events come out in order, each once, however they went in and however little room there is. */
#include "analysis/time/reorder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include <cmocka.h>

enum { EVENTS = 20000, LIMIT = 512 };

struct source {
    uint64_t (*time_of)(uint32_t index);
    unsigned runs, taken;
    struct moment latest;
};

static void produce(void *self, struct reorder *reorder)
{
    struct source *source = self;
    source->runs++;
    for (uint32_t i = 0; i < EVENTS; i++)
        reorder_add(reorder, (struct moment){source->time_of(i), .position = i});
}

static void consume(void *self, const struct moment *moment)
{
    struct source *source = self;
    const struct moment *latest = &source->latest;
    assert_int_equal(moment->ns, source->time_of(moment->position));
    assert_true(!source->taken++ || moment->ns > latest->ns ||
                (moment->ns == latest->ns && moment->position > latest->position));
    source->latest = *moment;
}

static unsigned runs_for(uint64_t (*time_of)(uint32_t), size_t limit)
{
    struct source source = {.time_of = time_of};
    reorder_run(&(struct reorder_client){&source, produce, consume, limit});
    assert_int_equal(source.taken, EVENTS);
    return source.runs;
}

static uint64_t scattered(uint32_t index)
{
    return index * UINT64_C(2654435761) % 5000;
}

static uint64_t backwards(uint32_t index)
{
    return UINT64_MAX - index;
}

static uint64_t all_at_once(uint32_t index)
{
    (void)index;
    return 7;
}

/* As a vendor's buffers: each is newest first. */
static uint64_t in_buffers(uint32_t index)
{
    return index / 100 * 100 + 99 - index % 100;
}

static uint64_t with_a_straggler(uint32_t index)
{
    return index == EVENTS - 1 ? 0 : in_buffers(index);
}

static void test_what_fits_is_read_once(void **state)
{
    (void)state;
    assert_int_equal(runs_for(scattered, EVENTS + 1), 1);
}

static void test_local_disorder_takes_two_runs(void **state)
{
    (void)state;
    assert_int_equal(runs_for(in_buffers, LIMIT), 2);
    assert_int_equal(runs_for(all_at_once, LIMIT), 2);
    assert_int_equal(runs_for(with_a_straggler, LIMIT), 3);
}

static void test_any_order_takes_more(void **state)
{
    (void)state;
    assert_in_range(runs_for(scattered, LIMIT), EVENTS / LIMIT, 2 * EVENTS / LIMIT + 1);
    assert_in_range(runs_for(backwards, LIMIT), EVENTS / LIMIT, 2 * EVENTS / LIMIT + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_what_fits_is_read_once),
        cmocka_unit_test(test_local_disorder_takes_two_runs),
        cmocka_unit_test(test_any_order_takes_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
