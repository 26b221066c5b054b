/* The user-space read of a counter, against a page and registers that the test fills. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static uint64_t read_register(uint32_t index);
static uint64_t read_clock(void);
#include "cpu/user_read.h"

static struct perf_event_mmap_page page;
static struct machine {
    uint64_t value, clock;
    uint32_t index_read, reads;
    void (*interrupt)(void); /* the kernel, running just after the first register read */
} machine;

static uint64_t read_register(uint32_t index)
{
    uint64_t value = machine.value;
    machine.index_read = index;
    if (machine.reads++ == 0 && machine.interrupt)
        machine.interrupt();
    return value;
}

static uint64_t read_clock(void)
{
    return machine.clock;
}

static int reset(void **state)
{
    (void)state;
    page = (struct perf_event_mmap_page){.index = 3, .pmc_width = 48, .time_mult = 1};
    page.cap_user_rdpmc = page.cap_user_time = 1;
    machine = (struct machine){0};
    return 0;
}

static uint64_t count_now(void)
{
    uint64_t count = 0;
    assert_true(read_page(&page, &count, NULL));
    return count;
}

static struct counter_times times_now(void)
{
    uint64_t count;
    struct counter_times times = {0, 0};
    assert_true(read_page(&page, &count, &times));
    return times;
}

static void adds_the_register_to_the_offset(void **state)
{
    (void)state;
    page.index = (1U << 30) + 2; /* Intel's second fixed counter */
    page.offset = 1000;
    machine.value = 234;
    assert_int_equal(count_now(), 1234);
    assert_int_equal(machine.index_read, (1U << 30) + 1);
}

static void extends_the_sign_from_the_counter_width(void **state)
{
    (void)state;
    static const struct {
        uint16_t width;
        uint64_t value, count;
    } cases[] = {
        {48, 0xfffffffffff6, 990},     {32, 0xfffffff6, 990},
        {64, 0xfffffffffffffff6, 990}, {48, 0xfffffff6, 0xfffffff6 + 1000ULL},
        {32, 0x500000007, 1007}, /* Arm may leave bits above the width */
    };
    page.offset = 1000;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        page.pmc_width = cases[i].width;
        machine.value = cases[i].value;
        assert_int_equal(count_now(), cases[i].count);
    }
}

static void touches_no_register_without_leave(void **state)
{
    uint64_t count;
    page.index = 0;
    assert_false(read_page(&page, &count, NULL));
    assert_int_equal(machine.reads, 0);
    reset(state);
    page.cap_user_rdpmc = 0;
    assert_false(read_page(&page, &count, NULL));
    assert_int_equal(machine.reads, 0);
    reset(state);
    page.cap_user_time = 0;
    assert_false(read_page(&page, &count, NULL));
    assert_int_equal(machine.reads, 0);
}

static void move_counter(void)
{
    page.lock += 2;
    page.index = 5;
    page.offset = 700;
    machine.value = 7;
}

static void reads_again_if_the_kernel_intervened(void **state)
{
    (void)state;
    machine = (struct machine){.value = 690, .interrupt = move_counter};
    assert_int_equal(count_now(), 707);
    assert_int_equal(machine.reads, 2);
    assert_int_equal(machine.index_read, 4);
}

static void rotate_out(void)
{
    page.lock += 2;
    page.index = 0;
}

static void fails_if_rotated_out_meanwhile(void **state)
{
    (void)state;
    uint64_t count;
    machine.interrupt = rotate_out;
    assert_false(read_page(&page, &count, NULL));
}

static void extrapolates_times_after_a_year_of_uptime(void **state)
{
    (void)state;
    const uint64_t updated = 1ULL << 57; /* ticks, at 4 GHz */
    page.time_mult = 1U << 29;
    page.time_shift = 31;
    page.time_offset = -(updated / 4);
    page.time_enabled = 9000;
    page.time_running = 5000;
    machine.clock = updated + 400;
    assert_int_equal(times_now().enabled, 9100);
    assert_int_equal(times_now().running, 5100);
}

static void extrapolates_across_the_wrap_of_a_short_clock(void **state)
{
    (void)state;
    page.cap_user_time_short = 1;
    page.time_mask = 0xffffffff;
    page.time_cycles = 0xfffffff0;
    page.time_offset = -page.time_cycles;
    machine.clock = 0x10;
    assert_int_equal(times_now().enabled, 0x20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(adds_the_register_to_the_offset, reset),
        cmocka_unit_test_setup(extends_the_sign_from_the_counter_width, reset),
        cmocka_unit_test_setup(touches_no_register_without_leave, reset),
        cmocka_unit_test_setup(reads_again_if_the_kernel_intervened, reset),
        cmocka_unit_test_setup(fails_if_rotated_out_meanwhile, reset),
        cmocka_unit_test_setup(extrapolates_times_after_a_year_of_uptime, reset),
        cmocka_unit_test_setup(extrapolates_across_the_wrap_of_a_short_clock, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
