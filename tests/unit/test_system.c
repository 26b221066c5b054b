/* The system backend, with a /proc and a host that the test scripts. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define PROC_ROOT "."
#include "system/system.c" /* NOLINT(bugprone-suspicious-include): it exports only its entry */

#define IO_FILE "self/io"
#define MEMORY_FILE "thread-self/statm"
enum { NOT_EMITTED = 99 };

static struct script {
    struct system_backend backend;
    uint64_t interval_ns, own_written, own_written_step, read_by_others;
    unsigned metric_count, rejections, logs;
    pmtap_metric metrics[FIGURES];
    pmtap_value latest[FIGURES];
} script;

static uint64_t fake_now(void)
{
    return 1;
}

static const char *option(const pmtap_host *host, const char *key)
{
    (void)host, (void)key;
    return "as scripted";
}

static uint64_t option_number(const pmtap_host *host, const char *key)
{
    (void)host, (void)key;
    return script.interval_ns;
}

static void count_rejection(const pmtap_host *host, const char *key, const char *why,
                            const char *word)
{
    (void)host, (void)key, (void)why, (void)word;
    script.rejections++;
}

static void count_log(const pmtap_host *host, int status, const char *text)
{
    (void)host, (void)status, (void)text;
    script.logs++;
}

static void *reserve(const pmtap_host *host, size_t bytes)
{
    (void)host, (void)bytes;
    return &script.backend;
}

static pmtap_id add_metric(const pmtap_host *host, const pmtap_metric *metric)
{
    (void)host;
    script.metrics[script.metric_count] = *metric;
    return ++script.metric_count;
}

static int keep_values(const pmtap_host *host, const pmtap_record *record)
{
    (void)host;
    for (int i = 0; i < FIGURES; i++)
        script.latest[i].status = NOT_EMITTED;
    for (uint32_t i = 0; i < record->value_count; i++)
        script.latest[record->values[i].metric - 1] = record->values[i];
    return PMTAP_OK;
}

static uint64_t own_bytes_written(const pmtap_host *host)
{
    (void)host;
    return script.own_written += script.own_written_step;
}

static uint64_t own_bytes_read(const pmtap_host *host)
{
    (void)host;
    return system_bytes_read(&script.backend) + script.read_by_others;
}

static const pmtap_host scripted_host = {.size = sizeof scripted_host,
                                         .now_ns = fake_now,
                                         .option = option,
                                         .option_number = option_number,
                                         .reject = count_rejection,
                                         .log = count_log,
                                         .reserve = reserve,
                                         .add_metric = add_metric,
                                         .emit = keep_values,
                                         .own_bytes_written = own_bytes_written,
                                         .own_bytes_read = own_bytes_read};

static void put(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void put_io(uint64_t bytes_read, uint64_t bytes_written)
{
    char text[100];
    snprintf(text, sizeof text, "rchar: %llu\nwchar: %llu\nsyscr: 7\n",
             (unsigned long long)bytes_read, (unsigned long long)bytes_written);
    put(IO_FILE, text);
}

static int reset(void **state)
{
    (void)state;
    script = (struct script){.interval_ns = 5000000};
    put(MEMORY_FILE, "900 25 3 0\n");
    put_io(1000, 2000);
    return 0;
}

static void start(void)
{
    void *self;
    assert_int_equal(system_open(&scripted_host, &self), PMTAP_OK);
    system_phase(&script.backend, NULL);
}

static pmtap_value poll_for(int figure)
{
    system_poll(&script.backend, 1);
    return script.latest[figure];
}

static void assert_polls(int figure, uint64_t expected)
{
    pmtap_value value = poll_for(figure);
    assert_int_equal(value.status, PMTAP_OK);
    assert_int_equal(value.word.u, expected);
}

static void gives_resident_memory_in_bytes(void **state)
{
    (void)state;
    start();
    assert_polls(RESIDENT_MEMORY, 25 * (uint64_t)getpagesize());
}

static void leaves_out_what_pmtap_read(void **state)
{
    (void)state;
    const uint64_t io_text = 33, memory_text = 11;
    start();
    script.read_by_others = 56;
    put_io(1000 + io_text + memory_text + 56 + 500, 2000);
    assert_polls(READ_BYTES, 500);
}

static void leaves_out_what_pmtap_wrote(void **state)
{
    (void)state;
    script.own_written = 64;
    start();
    script.own_written += 300;
    put_io(1000, 2000 + 300 + 40);
    assert_polls(WRITTEN_BYTES, 40);
}

static void skips_written_bytes_while_pmtap_writes(void **state)
{
    (void)state;
    start();
    put_io(1000, 2340);
    script.own_written = UINT64_MAX;
    assert_int_equal(poll_for(WRITTEN_BYTES).status, NOT_EMITTED);
    script.own_written = 0;
    script.own_written_step = 1;
    assert_int_equal(poll_for(WRITTEN_BYTES).status, NOT_EMITTED);
    assert_int_equal(script.latest[READ_BYTES].status, PMTAP_OK);
    script.own_written = 300;
    script.own_written_step = 0;
    assert_polls(WRITTEN_BYTES, 40);
}

static void never_steps_back(void **state)
{
    (void)state;
    start();
    script.own_written = 10;
    assert_polls(WRITTEN_BYTES, 0);
    put_io(1000, 2060);
    assert_polls(WRITTEN_BYTES, 50);
    script.own_written = 20;
    assert_polls(WRITTEN_BYTES, 50);
}

static void what_proc_lacks_is_absent_with_a_reason(void **state)
{
    (void)state;
    unlink(MEMORY_FILE);
    put(IO_FILE, "rchar: 5\nwchar: \n");
    start();
    assert_int_equal(script.metrics[RESIDENT_MEMORY].status, PMTAP_E_ABSENT);
    assert_int_equal(script.metrics[WRITTEN_BYTES].status, PMTAP_E_ABSENT);
    assert_non_null(strstr(script.metrics[WRITTEN_BYTES].reason, "/proc/self/io"));
    assert_int_equal(poll_for(RESIDENT_MEMORY).status, NOT_EMITTED);
    assert_int_equal(script.latest[WRITTEN_BYTES].status, NOT_EMITTED);
    assert_int_equal(script.latest[READ_BYTES].status, PMTAP_OK);
    assert_int_equal(script.latest[CPU_TIME].status, PMTAP_OK);
}

static void a_later_failure_is_no_zero(void **state)
{
    (void)state;
    start();
    unlink(MEMORY_FILE);
    assert_int_equal(poll_for(RESIDENT_MEMORY).status, PMTAP_E_ABSENT);
    assert_int_equal(script.logs, 1);
}

static void keeps_its_interval_within_bounds(void **state)
{
    start();
    assert_int_equal(system_poll(&script.backend, 7), 5000007);
    script.backend.interval_ns = UINT64_MAX;
    assert_int_equal(system_poll(&script.backend, 7), 0);
    reset(state);
    script.interval_ns = 0;
    start();
    assert_int_equal(script.rejections, 1);
    assert_int_equal(system_poll(&script.backend, 7), 1000007);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(gives_resident_memory_in_bytes, reset),
        cmocka_unit_test_setup(leaves_out_what_pmtap_read, reset),
        cmocka_unit_test_setup(leaves_out_what_pmtap_wrote, reset),
        cmocka_unit_test_setup(skips_written_bytes_while_pmtap_writes, reset),
        cmocka_unit_test_setup(never_steps_back, reset),
        cmocka_unit_test_setup(what_proc_lacks_is_absent_with_a_reason, reset),
        cmocka_unit_test_setup(a_later_failure_is_no_zero, reset),
        cmocka_unit_test_setup(keeps_its_interval_within_bounds, reset),
    };
    char root[] = "proc-XXXXXX";
    if (!mkdtemp(root) || chdir(root) || mkdir("self", 0700) || mkdir("thread-self", 0700))
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(IO_FILE), unlink(MEMORY_FILE), rmdir("self"), rmdir("thread-self");
    return chdir("..") || rmdir(root) || failures;
}
