/* Where pmtap ceilings puts its threads and how much data they get, on hosts that are described. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ceilings/host.h"
#include "ceilings/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define KB UINT64_C(1024)
#define MB (KB * KB)

/* 64 cores, with the threads 2n and 2n + 1. */
#define CHIPLETS \
    "pack:2 numa:2 l3:2(size=33554432) l2:8(size=1048576) l1d:1(size=32768) core:1 pu:2"

static struct cpu_mask mask_of(const char *list)
{
    struct cpu_mask mask;
    assert_true(cpu_mask_parse(&mask, list, strlen(list)));
    return mask;
}

static struct plan plan_for(const char *machine, const char *allowed, size_t cores, double memory)
{
    struct topology topology;
    const struct cpu_mask mask = mask_of(allowed);
    setenv("HWLOC_SYNTHETIC", machine, 1);
    assert_null(topology_read(&topology, &mask));
    const bool has_hwloc = topology.described;
    const struct plan plan = has_hwloc
                                 ? plan_make(&topology, cores ? cores : topology.core_count, memory)
                                 : (struct plan){0};
    topology_free(&topology);
    if (!has_hwloc && getenv("CI"))
        fail_msg("hwloc is missing");
    if (!has_hwloc)
        skip();
    return plan;
}

static void expect_cpus(struct plan plan, const char *list)
{
    struct cpu_mask cpus = {0};
    const struct cpu_mask expected = mask_of(list);
    for (size_t i = 0; i < plan.seat_count; i++)
        cpu_mask_add(&cpus, plan.seats[i].cpu);
    assert_string_equal(cpu_mask_text(&cpus).text, cpu_mask_text(&expected).text);
    assert_int_equal(plan.seat_count, cpu_mask_count(&expected));
    free(plan.seats);
}

/* A ceiling has a reason exactly if it has no data. */
static void expect_data(struct plan plan, uint64_t l1, uint64_t l2, uint64_t l3, uint64_t memory)
{
    const uint64_t expected[CEILING_KINDS] = {[CEILING_L1] = l1, l2, l3, memory};
    for (int kind = CEILING_L1; kind < CEILING_KINDS; kind++) {
        assert_int_equal(plan.reasons[kind] != NULL, !expected[kind]);
        for (size_t i = 0; i < plan.seat_count; i++)
            assert_int_equal(plan.seats[i].bytes[kind], expected[kind]);
    }
    free(plan.seats);
}

static void threads_spread_over_packages_nodes_and_caches(void **state)
{
    (void)state;
    expect_cpus(plan_for(CHIPLETS, "0-127", 1, INFINITY), "0");
    expect_cpus(plan_for(CHIPLETS, "0-127", 2, INFINITY), "0,64");
    expect_cpus(plan_for(CHIPLETS, "0-127", 4, INFINITY), "0-127:32");
    expect_cpus(plan_for(CHIPLETS, "0-127", 8, INFINITY), "0-127:16");
    expect_cpus(plan_for(CHIPLETS, "0-127", 0, INFINITY), "0-127:2");
    expect_cpus(plan_for(CHIPLETS, "3-6,101", 0, INFINITY), "3,4,6,101");
    expect_cpus(plan_for("pu:3", "0-127", 0, INFINITY), "0-2");
}

static void data_fits_its_level_and_not_the_one_before(void **state)
{
    (void)state;
    expect_data(plan_for(CHIPLETS, "0-127", 1, INFINITY), 16 * KB, 256 * KB, 8448 * KB,
                16 * (33 * MB + 32 * KB));
    expect_data(plan_for(CHIPLETS, "0-127", 0, INFINITY), 16 * KB, 256 * KB, 2 * MB,
                16 * (5 * MB + 32 * KB));
    const char *small_l3 = "l3:1(size=2097152) l2:4(size=1048576) l1d:1(size=32768) core:1 pu:1";
    expect_data(plan_for(small_l3, "0-3", 0, INFINITY), 16 * KB, 256 * KB, 0, 16 * (1568 * KB));
    expect_data(plan_for("core:2 pu:1", "0-1", 0, INFINITY), 0, 0, 0, 512 * MB);
}

static void memory_is_absent_where_caches_would_hold_it(void **state)
{
    (void)state;
    expect_data(plan_for(CHIPLETS, "0", 1, 400 * MB), 16 * KB, 256 * KB, 8448 * KB, 200 * MB);
    expect_data(plan_for(CHIPLETS, "0", 1, 200 * MB), 16 * KB, 256 * KB, 8448 * KB, 0);
}

/* Below the working directory, which is the test's own. */
static void put(const char *directory, const char *name, const char *text)
{
    char *path = string_format("%s/%s", directory, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0777);
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fprintf(file, "%s\n", text);
    fclose(file);
    free(path);
}

static void put_cache(const char *cpu, int index, const char *level, const char *type,
                      const char *size, const char *sharers)
{
    char *directory = string_format("%s/cache/index%d", cpu, index);
    put(directory, "level", level);
    put(directory, "type", type);
    put(directory, "size", size);
    put(directory, "shared_cpu_list", sharers);
    free(directory);
}

static void sysfs_stands_in_for_hwloc(void **state)
{
    (void)state;
    for (unsigned cpu = 0; cpu < 8; cpu++) {
        const char *package = cpu % 4 < 2 ? "0-1,4-5" : "2-3,6-7";
        char *directory = string_format("smt/sys/devices/system/cpu/cpu%u", cpu);
        char *siblings = string_format("%u,%u", cpu % 4, cpu % 4 + 4);
        put(directory, "topology/thread_siblings_list", siblings);
        put(directory, "topology/core_siblings_list", package);
        put_cache(directory, 0, "1", "Data", "48K", siblings);
        put_cache(directory, 1, "1", "Instruction", "32K", siblings);
        put_cache(directory, 2, "2", "Unified", "512K", siblings);
        put_cache(directory, 3, "3", "Unified", "8192K", package);
        free(siblings);
        free(directory);
    }
    const struct cpu_mask allowed = mask_of("1-7");
    struct topology topology = {0};
    topology_from_sysfs(&topology, &allowed, "smt");
    expect_cpus(plan_make(&topology, topology.core_count, INFINITY), "1-4");
    expect_data(plan_make(&topology, 2, INFINITY), 24 * KB, 256 * KB, 4 * MB, 16 * (8752 * KB));
    expect_data(plan_make(&topology, 4, INFINITY), 24 * KB, 256 * KB, 2 * MB, 16 * (4656 * KB));
    topology_free(&topology);
    topology_from_sysfs(&topology, &allowed, "nowhere");
    expect_cpus(plan_make(&topology, topology.core_count, INFINITY), "1-7");
    topology_free(&topology);
}

static void the_lowest_limit_of_any_enclosing_cgroup_holds(void **state)
{
    (void)state;
    assert_true(isinf(host_limits("nowhere").cpus) && isinf(host_limits("nowhere").memory));
    put("v2/proc", "meminfo", "MemFree: 5 kB\nMemAvailable:    9000 kB\nBuffers: 1 kB");
    assert_true(host_limits("v2").memory == 9000 * KB);
    put("v2/proc", "self/cgroup", "0::/job/step");
    put("v2/sys/fs/cgroup", "job/cpu.max", "250000 100000");
    put("v2/sys/fs/cgroup", "job/step/cpu.max", "max 100000");
    put("v2/sys/fs/cgroup", "job/memory.max", "max");
    put("v2/sys/fs/cgroup", "job/step/memory.max", "4096");
    assert_true(host_limits("v2").cpus == 2.5 && host_limits("v2").memory == 4096);

    put("v1/proc", "self/cgroup", "4:memory:/job\n2:cpu,cpuacct:/outside/container\n0::/");
    put("v1/sys/fs/cgroup", "cpu,cpuacct/cpu.cfs_period_us", "50000");
    put("v1/sys/fs/cgroup", "cpu,cpuacct/cpu.cfs_quota_us", "-1");
    assert_true(isinf(host_limits("v1").cpus));
    put("v1/sys/fs/cgroup", "cpu,cpuacct/cpu.cfs_quota_us", "200000");
    put("v1/sys/fs/cgroup", "memory/job/memory.limit_in_bytes", "8192");
    assert_true(host_limits("v1").cpus == 4 && host_limits("v1").memory == 8192);
}

static void load_is_that_of_other_programs(void **state)
{
    (void)state;
    const uint64_t second = 1000000000;
    const struct host_load before = {5 * second, second, 700 * second};
    const double busy =
        host_others(before, (struct host_load){15 * second, 41 * second, 755 * second});
    assert_true(busy > 1.48 && busy <= 1.5);
    assert_true(host_others(before, (struct host_load){15 * second, 41 * second, 740 * second}) ==
                0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_spread_over_packages_nodes_and_caches),
        cmocka_unit_test(data_fits_its_level_and_not_the_one_before),
        cmocka_unit_test(memory_is_absent_where_caches_would_hold_it),
        cmocka_unit_test(sysfs_stands_in_for_hwloc),
        cmocka_unit_test(the_lowest_limit_of_any_enclosing_cgroup_holds),
        cmocka_unit_test(load_is_that_of_other_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
