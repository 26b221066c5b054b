/* perf's syntax for events, against a sysfs that the test writes. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* NOLINTBEGIN(bugprone-suspicious-include): the plugin exports nothing but its entry */
#include "cpu/sysfs.c"
#include "cpu/sysfs_files.c"
#include "cpu/sysfs_list.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static char root[] = "/tmp/pmtap-sysfs-XXXXXX";

static const char *const files[][2] = {
    {"cpu/type", "4"},
    {"cpu/cpus", "0-3"},
    {"cpu/format/event", "config:0-7,32-35"},
    {"cpu/format/umask", "config:8-15"},
    {"cpu/format/edge", "config:18"},
    {"cpu/format/ldlat", "config1:0-15"},
    {"cpu/format/both", "config1:60-63,config2:0-3"},
    {"cpu/format/later", "config3:0-7"},
    {"cpu/events/loads", "event=0xcd,umask=0x1,ldlat=3"},
    {"cpu/events/stalls", "event=0xa3,umask=?"},
    {"cpu/events/odd", "event=1"},
    {"cpu/events/odd.scale", "1,5"},
    {"imc_0/type", "20"},
    {"imc_0/cpumask", "0,8"},
    {"imc_0/events/reads", "config=0x304"},
    {"imc_0/events/reads.scale", "6.103515625e-5"},
    {"imc_0/events/reads.unit", "MiB"},
    {"imc_11/type", "21"},
    {"imc_11/cpumask", "0,8"},
    {"imc_11/events/reads", "config=0x304"},
    {"imc_free_running_0/type", "22"},
    {"sccl1_ddrc0/type", "30"},
    {"sccl3_ddrc2_1/type", "31"},
    {"sccl1_hha2/type", "32"},
};

static const char *option(const pmtap_host *host, const char *key)
{
    (void)host, (void)key;
    return root;
}

static const pmtap_host host = {.option = option};

static int write_sysfs(void **state)
{
    (void)state;
    assert_non_null(mkdtemp(root));
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/" PMU_DIRECTORY "/%s", root, files[i][0]);
        for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "we");
        assert_non_null(file);
        fprintf(file, "%s\n", files[i][1]);
        fclose(file);
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static int remove_sysfs(void **state)
{
    (void)state;
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static struct sysfs_event encoded(const char *name)
{
    struct sysfs_event event;
    char problem[SYSFS_PROBLEM_BYTES];
    if (pmtap_cpu_encode_sysfs(&host, name, &event, problem) != PMTAP_OK)
        fail_msg("%s: %s", name, problem);
    return event;
}

static void terms_fill_their_bits(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint64_t config[3];
    } rows[] = {
        {"cpu/event=0x3c,umask=0x1,edge/", {0x4013c}},
        {"cpu/event=60, umask=1, edge=0/", {0x13c}},
        {"cpu/event=0xFc7/", {0xf000000c7}},
        {"cpu/both=0xa5/", {0, UINT64_C(5) << 60, 0xa}},
        {"cpu/config=0xffffffffffffffff,config1=2,config2=3/", {UINT64_MAX, 2, 3}},
        {"cpu/config=0xffff,umask=0/", {0xff}},
        {"cpu/loads/", {0x1cd, 3}},
        {"cpu/loads,ldlat=32/", {0x1cd, 32}},
        {"cpu/ldlat=32,loads/", {0x1cd, 32}},
        {"cpu/stalls,umask=4/", {0x4a3}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const struct sysfs_event event = encoded(rows[i].name);
        assert_memory_equal(event.config, rows[i].config, sizeof event.config);
        assert_int_equal(event.type, 4);
        assert_false(event.is_uncore);
    }
    assert_string_equal(encoded("cpu/loads/uk").modifiers, "uk");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"cpu/event=0x1000/", "0x1000 is too wide for 'event', which has 12 bits on PMU cpu"},
        {"cpu/edge=2/", "2 is too wide for 'edge', which has 1 bit on"},
        {"cpu/evnt=1/", "PMU cpu has no term 'evnt'; its terms are "},
        {"cpu/load/", "PMU cpu has no event or term 'load'"},
        {"imc_0/reads.unit/", "no event or term 'reads.unit'"},
        {"cpu/event=3c/", "'event' takes a number of at most 64 bits, not '3c'"},
        {"cpu/event=/", "takes a number"},
        {"cpu/event=-1/", "takes a number"},
        {"cpu/config=0x10000000000000000/", "takes a number"},
        {"cpu/stalls/", "'stalls' needs a value for 'umask'"},
        {"cpu/loads,stalls/", "'loads' and 'stalls' are two events"},
        {"cpu/later=1/", "cannot set 'later', which PMU cpu puts in 'config3:0-7'"},
        {"cpu/odd/", "the scale '1,5'"},
        {"cpu/,edge/", "expected TERM"},
        {"cpu/edge edge/", "expected TERM"},
        {"cpu/loads", "expected PMU/EVENT/"},
        {"cpu//", "expected PMU/EVENT/"},
        {"../loads/", "expected PMU/EVENT/"},
    };
    struct sysfs_event event;
    char problem[SYSFS_PROBLEM_BYTES];
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        assert_int_equal(pmtap_cpu_encode_sysfs(&host, rows[i][0], &event, problem),
                         PMTAP_E_CONFIG);
        if (!strstr(problem, rows[i][1]))
            fail_msg("%s: %s", rows[i][0], problem);
    }
    assert_int_equal(pmtap_cpu_encode_sysfs(&host, "im/reads/", &event, problem), PMTAP_E_ABSENT);
    assert_string_equal(problem, "this machine has no PMU named 'im'");
}

static void add_type(void *types, const struct sysfs_event *event)
{
    *(uint64_t *)types += UINT64_C(1) << event->type;
}

static uint64_t types_of(const char *name)
{
    uint64_t types = 0;
    char problem[SYSFS_PROBLEM_BYTES];
    assert_int_equal(pmtap_cpu_each_sysfs_event(&host, name, add_type, &types, problem), PMTAP_OK);
    return types;
}

static void a_name_stands_for_its_instances(void **state)
{
    (void)state;
    assert_int_equal(types_of("imc/config=1/"), 3 << 20);
    assert_int_equal(types_of("imc_11/config=1/"), 1 << 21);
    assert_int_equal(types_of("imc_free_running/config=1/"), 1 << 22);
    assert_int_equal(types_of("sccl*_ddrc*/config=1/"), UINT64_C(3) << 30);
}

static void scales_are_exact(void **state)
{
    (void)state;
    const struct sysfs_event event = encoded("imc_0/reads/");
    assert_true(event.scale == 0x1p-14 && event.is_uncore);
    assert_string_equal(event.unit, "MiB");
    double scale = 0;
    assert_true(pmtap_cpu_parse_scale("2.3283064365386962890625e-10", &scale) && scale == 0x1p-32);
    assert_true(pmtap_cpu_parse_scale("64", &scale) && scale == 64);
    assert_true(pmtap_cpu_parse_scale("1.5E+3", &scale) && scale == 1500);
    static const char *const bad[] = {"", "0", "-1", "1e", "1.2.3", "1e999", "99e308", "nan"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(pmtap_cpu_parse_scale(bad[i], &scale));
}

static void commas_between_slashes_do_not_separate(void **state)
{
    (void)state;
    assert_int_equal(pmtap_cpu_event_length("a/b=1,c/u,d", ", "), strlen("a/b=1,c/u"));
    assert_int_equal(pmtap_cpu_event_length("d,a/b,c/", ", "), 1);
    assert_int_equal(pmtap_cpu_event_length("a/b,d", ", "), 3);
}

static void add_offer(void *listener, const char *name, const char *help)
{
    fprintf(listener, "%s %s\n", name, help);
}

static void instances_are_listed_once(void **state)
{
    (void)state;
    char text[1024] = "";
    FILE *list = fmemopen(text, sizeof text, "w");
    pmtap_cpu_list_sysfs(&host, add_offer, list);
    fclose(list);
    assert_non_null(strstr(text, "cpu/loads/ event=0xcd,umask=0x1,ldlat=3\n"));
    assert_non_null(strstr(text, "imc/reads/ config=0x304; for the whole node, from 2 PMUs\n"));
    assert_null(strstr(strstr(text, "imc") + 1, "imc"));
    assert_null(strstr(text, ".scale"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_fill_their_bits),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_name_stands_for_its_instances),
        cmocka_unit_test(scales_are_exact),
        cmocka_unit_test(commas_between_slashes_do_not_separate),
        cmocka_unit_test(instances_are_listed_once),
    };
    return cmocka_run_group_tests(tests, write_sysfs, remove_sysfs);
}
