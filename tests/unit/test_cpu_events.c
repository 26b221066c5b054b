/* Event lists as people type them, the codes of the built-in names, and CPUs' identities. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* NOLINTBEGIN(bugprone-suspicious-include): the plugin exports nothing but its entry */
#include "cpu/events.c"
#include "cpu/generic.c"
#include "cpu/model.c"
#include "cpu/sysfs.c"
#include "cpu/sysfs_files.c"
/* NOLINTEND(bugprone-suspicious-include) */

static const char *setting;
static char rejection[2 * MAX_EVENT_NAME];
static unsigned rejections, libpfm_calls;
static struct event_list parsed;

const char *pmtap_cpu_encode_libpfm(const char *name, struct event_code *code)
{
    (void)name, (void)code;
    libpfm_calls++;
    return "unknown event";
}

bool pmtap_cpu_is_node_event(const pmtap_host *host, const char *name)
{
    (void)host, (void)name;
    return false;
}

bool pmtap_cpu_is_group(const pmtap_host *host, const char *name)
{
    (void)host, (void)name;
    return false;
}

static const char *option(const pmtap_host *host, const char *key)
{
    (void)host, (void)key;
    return setting;
}

static void reject(const pmtap_host *host, const char *key, const char *reason, const char *word)
{
    (void)host;
    snprintf(rejection, sizeof rejection, "%s: %s <%s>", key, reason, word ? word : "");
    rejections++;
}

static int parse(const char *text)
{
    static const pmtap_host host = {.option = option, .reject = reject};
    setting = text;
    rejections = libpfm_calls = 0;
    const int status = pmtap_cpu_parse_events(&host, &parsed);
    return parsed.names_auto ? pmtap_cpu_add_defaults(&host, &parsed) : status;
}

static void assert_names(const char *text, const char *expected)
{
    char names[256] = "", *end = names;
    assert_int_equal(parse(text), PMTAP_OK);
    for (unsigned i = 0; i < parsed.count; i++)
        end += sprintf(end, "%.*s|", (int)parsed.events[i].length, parsed.events[i].name);
    assert_string_equal(names, expected);
    assert_int_equal(libpfm_calls, 0);
}

static void takes_lists_as_typed(void **state)
{
    (void)state;
    assert_names("cycles,faults", "cycles|faults|");
    assert_names(" ,cycles ,,\tfaults  cs,\r\n", "cycles|faults|cs|");
    assert_names("Cycles, CYCLES, cycles, cycles:u", "Cycles|cycles:u|");
}

static void puts_the_defaults_after_named_events(void **state)
{
    (void)state;
    assert_names("auto", "instructions|cycles|task-clock|page-faults|");
    assert_names("AUTO, cs, Cycles", "cs|Cycles|instructions|task-clock|page-faults|");
    assert_false(parsed.events[1].is_default);
    assert_true(parsed.events[2].is_default);
}

static void encodes_built_in_names(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
        bool in_user, in_kernel;
    } cases[] = {
        {"INSTRUCTIONS", 0, 1, true, false},
        {"cycles:k", 0, 0, false, true},
        {"branch-misses:u:k", 0, 5, true, true},
        {"llc-load-misses", 3, 0x10002, true, false},
        {"dTLB-stores", 3, 0x103, true, false},
        {"r01C7", 4, 0x1c7, true, false},
        {"rffffffffffffffff:UK", 4, UINT64_MAX, true, true},
        {"cs", 1, 3, true, true},
        {"cs:u", 1, 3, true, false},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(parse(cases[i].name), PMTAP_OK);
        const struct event_code *code = &parsed.events[0].code;
        assert_int_equal(code->type, cases[i].type);
        assert_int_equal(code->config, cases[i].config);
        assert_int_equal(code->in_user, cases[i].in_user);
        assert_int_equal(code->in_kernel, cases[i].in_kernel);
    }
}

static void rejects_each_bad_name_and_keeps_the_rest(void **state)
{
    (void)state;
    assert_int_equal(parse("r r1g r11111111111111111 cycles: cycles:x :u faults cycels"),
                     PMTAP_E_CONFIG);
    assert_int_equal(rejections, 7);
    assert_string_equal(rejection, "events: unknown event <cycels>");
    assert_int_equal(parsed.count, 8);
    assert_int_equal(parsed.events[6].status, PMTAP_OK);
    assert_int_equal(parsed.events[7].status, PMTAP_E_CONFIG);
}

static void states_its_limits(void **state)
{
    (void)state;
    char text[4 * MAX_EVENT_NAME] = "", *end = text;
    for (int i = 0; i < 40; i++)
        end += sprintf(end, "r%d,", i);
    assert_int_equal(parse(text), PMTAP_E_CONFIG);
    assert_int_equal(parsed.count, MAX_EVENTS);
    assert_string_equal(rejection, "events: more than 32 events; the list is cut at 'r32' <>");

    memset(text, 'x', sizeof text - 1);
    assert_int_equal(parse(text), PMTAP_E_CONFIG);
    assert_non_null(strstr(rejection, "overlong"));
}

static void knows_cpus_by_their_signatures(void **state)
{
    (void)state;
    static const char intel[] = "GenuineIntel", amd[] = "AuthenticAMD";
    static const struct {
        const char *vendor; /* null for Arm */
        uint32_t signature;
        const char *model;
    } cases[] = {
        {intel, 0x50654, "skylake-x"},
        {intel, 0x50657, "cascadelake"},
        {intel, 0x606a6, "icelake-x"},
        {intel, 0x806f8, "sapphirerapids"},
        {intel, 0xc06f2, "sapphirerapids"},
        {intel, 0x90672, "generic"}, /* Alder Lake */
        {amd, 0x800f12, "generic"},  /* Naples */
        {amd, 0x830f10, "zen2"},
        {amd, 0xa00f11, "zen3"},
        {amd, 0xa20f10, "zen3"},
        {amd, 0xa10f11, "zen4"},
        {amd, 0xaa0f02, "zen4"},
        {amd, 0xb00f21, "generic"}, /* Turin */
        {"HygonGenuine", 0x830f10, "generic"},
        {NULL, 0x413fd0c1, "neoverse-n1"},
        {NULL, 0x410fd490, "neoverse-n2"},
        {NULL, 0x411fd401, "neoverse-v1"},
        {NULL, 0x410fd4f1, "neoverse-v2"},
        {NULL, 0x481fd010, "kunpeng920"},
        {NULL, 0x480fd400, "generic"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *vendor = cases[i].vendor;
        const struct model *model = vendor ? pmtap_cpu_identify_x86(vendor, cases[i].signature)
                                           : pmtap_cpu_identify_arm(cases[i].signature);
        assert_string_equal(model->name, cases[i].model);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_lists_as_typed),
        cmocka_unit_test(puts_the_defaults_after_named_events),
        cmocka_unit_test(encodes_built_in_names),
        cmocka_unit_test(rejects_each_bad_name_and_keeps_the_rest),
        cmocka_unit_test(states_its_limits),
        cmocka_unit_test(knows_cpus_by_their_signatures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
