/* Metric groups, in files below the working directory. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "group.h"

#define EVENTS "[events]\na = x\n"

static struct group group;
static const struct group_shelf shelf = {"fake", (const char *const[]){"model", "family", NULL},
                                         "shelf"};
static const char *setting;
static char heard[4 * GROUP_PATH_SIZE];

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static int load(const char *text)
{
    write_file("my.group", text);
    return group_load(&group, &shelf, "my.group");
}

static void expect_error(const char *part)
{
    if (!strstr(group.error, part))
        fail_msg("'%s' lacks '%s'", group.error, part);
}

static void hear(void *listener, const char *name, const char *text)
{
    (void)listener;
    size_t length = strlen(heard);
    snprintf(heard + length, sizeof heard - length, "%s=%s;", name, text ? text : "");
}

static pmtap_id define(const pmtap_host *host, const char *type, const char *name, pmtap_id parent,
                       const pmtap_attribute *attributes)
{
    (void)host, (void)parent;
    for (hear(NULL, type, name); attributes->key; attributes++)
        hear(NULL, attributes->key, attributes->text);
    return 1;
}

static const char *option(const pmtap_host *host, const char *key)
{
    (void)host, (void)key;
    return setting;
}

static void reject(const pmtap_host *host, const char *key, const char *reason, const char *word)
{
    (void)host, (void)key;
    hear(NULL, reason, word);
}

static const pmtap_host host = {.define = define, .option = option, .reject = reject};

static int forget(void **state)
{
    (void)state;
    heard[0] = '\0';
    return 0;
}

static void reads_a_file_however_it_was_saved(void **state)
{
    static const char *const texts[] = {
        "help = For #1\n[events]\nr = x | y=1,z  # why\nt = u\nidle = v\n[A [b]]\nformula = r / t\n"
        "unit = B/s\nhelp = Rate\n[C]\nformula = t / seconds\n",
        "\xef\xbb\xbfVersion=1\r\nHELP\t=\tFor #1 # e\r\n\r\n; note\r\n [ A [b] ] # "
        "c\r\nhelp=\"Rate\"\r"
        "Unit =\xc2\xa0"
        "B/s\r\nformula = r / t # d\r\n[Events]\r\n\tr=x|y=1,z\r\nt=u\r\nidle=v\r\n[C]\r\n"
        "formula = t / seconds"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        forget(state);
        assert_int_equal(load(texts[i]), PMTAP_OK);
        assert_string_equal(group.help, "For #1");
        assert_int_equal(group.event_count, 3);
        assert_int_equal(group.events[0].choice_count, 2);
        assert_int_equal(group.formulas[0].needs, 3);
        assert_int_equal(group.formulas[1].needs, 2);
        group_define(&group, &host, (const char *[]){group.events[0].choices[1], NULL, "v"});
        assert_string_equal(heard, "formula=A [b];group=my;formula=r / t;unit=B/s;input:r=y=1,z;"
                                   "input:t=u;help=Rate;"
                                   "formula=C;group=my;formula=t / seconds;input:t=u;");
    }
}

static void names_the_line_of_a_mistake(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "my.group: it names nothing under [events]"},
        {"version = 2\nnew = 1\n", ":1: this pmtap reads groups of version 1, not '2'"},
        {"\r\n\r\nhlep = x\n", "my.group:3: unknown key 'hlep'"},
        {"[events\n", ":1: a heading must end"},
        {"[events]\ncycles\n", ":2: expected NAME = VALUE"},
        {"[events]\nl1-miss = x\n", ":2: a formula cannot use the name 'l1-miss'"},
        {"[events]\nseconds = x\n", ":2: 'seconds' is the duration"},
        {"[events]\na = x |\n", ":2: 'a' lacks the name"},
        {"[events]\na = x, y\n", ":2: 'x, y' is not one name"},
        {"[events]\na = 1|2|3|4|5|6|7|8|9\n", ":2: more than 8 alternatives"},
        {EVENTS "a = y\n", ":3: 'a' is already set on line 2"},
        {EVENTS "[]\n", ":3: a heading needs"},
        {EVENTS "[M]\nunit = B\n", ":3: [M] has no formula"},
        {EVENTS "[M]\nformula = a\n[M]\n", ":5: [M] is there twice"},
        {EVENTS "[M]\nformula = a\nformula = 1\n", ":5: 'formula' is set twice"},
        {EVENTS "[M]\n\nformula = a / 0,5\n", ":5: cannot read the formula 'a / 0,5'"},
        {EVENTS "[M]\nformula = a / A\n", ":4: 'A' is neither"},
        {EVENTS "[M]\nformula = a\nrole = flops\n", ":5: unknown role 'flops'"},
        {EVENTS "[M]\nformula = a\nroof = L2\n", "[M] has a roof, but no role"},
        {EVENTS "[M]\nformula = a\nrole = intensity\n", "[M] needs the roof of its work"},
        {EVENTS "[M]\nformula = a\nrole = load\npeak = 1\n", ":6: a peak goes with the role"},
        {EVENTS "[M]\nformula = a\nrole = work\npeak = b\n", ":6: 'b' is neither"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(load(cases[i][0]), PMTAP_E_CONFIG);
        expect_error(cases[i][1]);
    }
    assert_int_equal(load(EVENTS "[M]\nformula = 1 / (a - 1)\n"), PMTAP_OK);
}

static int load_repeated(const char *start, const char *before, const char *after, int count)
{
    static char text[2 * GROUP_FILE_MAX];
    int length = snprintf(text, sizeof text, "%s", start);
    for (int i = 0; i < count; i++)
        length += snprintf(text + length, sizeof text - (size_t)length, "%s%d%s", before, i, after);
    return load(text);
}

static void keeps_to_its_limits(void **state)
{
    (void)state;
    assert_int_equal(load_repeated("[M]\nformula = e63\n[events]\n", "e", "=x\n", 64), PMTAP_OK);
    assert_int_equal(group.formulas[0].needs, UINT64_C(1) << 63);
    load_repeated("[events]\n", "e", "=x\n", 65);
    expect_error("more than 64 events");
    load_repeated(EVENTS, "[", "]\nformula=a\n", 65);
    expect_error("more than 64 formulas");
    load_repeated(EVENTS, "# ", "\n", 3000);
    expect_error("at most 16384 bytes");
    load_repeated("help = ", "", " ", 400);
    expect_error(":1: the line is longer");
}

static void refuses_what_is_no_text_file(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("pipe.group", 0600), 0);
    assert_int_equal(group_load(&group, &shelf, "pipe.group"), PMTAP_E_CONFIG);
    expect_error("not a regular file");
    assert_int_equal(group_load(&group, &shelf, "./none"), PMTAP_E_CONFIG);
    expect_error("No such file");
    memcpy(group.text, "\xff\xfe[\0", 4);
    assert_false(group_parse(&group, 4));
    expect_error("save it as UTF-8");
}

static void takes_the_first_variant_that_has_a_group(void **state)
{
    (void)state;
    mkdir("shelf", 0700);
    mkdir("shelf/family", 0700);
    mkdir("shelf/other", 0700);
    write_file("shelf/family/ipc.group", "help = special\n" EVENTS);
    write_file("shelf/ipc.group", "help = general\n" EVENTS);
    write_file("shelf/cache.group", EVENTS);
    write_file("shelf/cache.group.bak", EVENTS);
    write_file("shelf/other/flops.group", EVENTS);
    assert_true(group_load_or_reject(&group, &shelf, "ipc", &host, "groups"));
    assert_string_equal(group.help, "special");
    assert_false(group_load_or_reject(&group, &shelf, "flops", &host, "groups"));
    group_offer(&shelf, hear, NULL);
    assert_string_equal(heard, "unknown group=flops;ipc=special;cache=;");
}

static void anchors_relative_paths(void **state)
{
    (void)state;
    char directory[GROUP_PATH_SIZE], expected[sizeof heard];
    setting = "ipc, /abs/x.group";
    group_anchor_paths(&host, "fake", "groups", hear, NULL);
    assert_string_equal(heard, "");
    setting = " ipc flops,, my own.group , ~/b";
    setenv("HOME", "/home", true);
    group_anchor_paths(&host, "fake", "groups", hear, NULL);
    snprintf(expected, sizeof expected, "PMTAP_FAKE_GROUPS=ipc,flops,%s/my own.group,/home/b;",
             getcwd(directory, sizeof directory));
    assert_string_equal(heard, expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_file_however_it_was_saved),
        cmocka_unit_test(names_the_line_of_a_mistake),
        cmocka_unit_test(keeps_to_its_limits),
        cmocka_unit_test(refuses_what_is_no_text_file),
        cmocka_unit_test_setup(takes_the_first_variant_that_has_a_group, forget),
        cmocka_unit_test_setup(anchors_relative_paths, forget)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
