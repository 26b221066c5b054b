/* A node's descriptors where pmtap has no threads, so that the application can close them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* NOLINTBEGIN(bugprone-suspicious-include): the plugin exports nothing but its entry */
#include "cpu/node_meter.c"
#include "cpu/node_seat.c"
#include "cpu/sysfs_files.c"
/* NOLINTEND(bugprone-suspicious-include) */

static void a_reused_descriptor_is_neither_read_nor_closed(void **state)
{
    (void)state;
    char data[sizeof(struct meter_reading)] = "the application's";
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    assert_int_equal(write(ends[1], data, sizeof data), sizeof data);
    struct meter meter = {.descriptor = ends[0], .id = 7};
    assert_int_equal(pmtap_cpu_advance_meter(NULL, &meter), EBADF);
    pmtap_cpu_stop_meter(&meter);

    struct seat seat = {.key = (uint64_t)getpid()};
    assert_true(pmtap_cpu_take_seat(&seat));
    assert_int_equal(dup2(ends[0], seat.descriptor), seat.descriptor);
    pmtap_cpu_leave_seat(&seat);
    assert_int_equal(close(seat.descriptor), 0);
    assert_int_equal(read(ends[0], data, sizeof data), sizeof data);
    close(ends[0]);
    close(ends[1]);
}

static void a_seat_has_one_holder_until_it_leaves(void **state)
{
    (void)state;
    struct seat first = {.key = (uint64_t)getpid()}, second = first, other = first;
    pmtap_cpu_narrow_seat(&other, "another event");
    assert_true(pmtap_cpu_take_seat(&first));
    assert_false(pmtap_cpu_take_seat(&second));
    assert_true(pmtap_cpu_take_seat(&other));
    pmtap_cpu_leave_seat(&first);
    assert_true(pmtap_cpu_take_seat(&second));
    pmtap_cpu_leave_seat(&second);
    pmtap_cpu_leave_seat(&other);
}

static void a_zone_is_read_twice_for_each_wrap_at_a_kilowatt(void **state)
{
    (void)state;
    const struct meter zone = {.zone = "intel-rapl:0", .range = 60000000000};
    assert_int_equal(pmtap_cpu_meter_patience_ns(&zone), 30000000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_descriptor_is_neither_read_nor_closed),
        cmocka_unit_test(a_seat_has_one_holder_until_it_leaves),
        cmocka_unit_test(a_zone_is_read_twice_for_each_wrap_at_a_kilowatt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
