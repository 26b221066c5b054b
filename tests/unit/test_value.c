/* Sizes, times, switches, rank lists and nearest words. */
#include "clock.h"
#include "pmtap_plugin.h"
#include "value.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static void assert_means(uint32_t type, uint64_t expected, const char *const *texts)
{
    for (uint64_t value; *texts; texts++) {
        if (!pmtap_parse_value(type, *texts, &value) || value != expected)
            fail_msg("'%s' is not read as %llu", *texts, (unsigned long long)expected);
    }
}

static void assert_refused(uint32_t type, const char *const *texts)
{
    for (uint64_t value; *texts; texts++) {
        if (pmtap_parse_value(type, *texts, &value))
            fail_msg("'%s' is read as %llu", *texts, (unsigned long long)value);
    }
}

#define MEANS(type, value, ...) assert_means(type, value, (const char *[]){__VA_ARGS__, NULL})
#define REFUSED(type, ...) assert_refused(type, (const char *[]){__VA_ARGS__, NULL})

static void switches(void **state)
{
    (void)state;
    MEANS(PMTAP_OPTION_SWITCH, 1, "on", "ON", "yes", "Y", "True", "1", "enabled");
    MEANS(PMTAP_OPTION_SWITCH, 0, "off", "Off", "no", "n", "FALSE", "0", "disabled");
    REFUSED(PMTAP_OPTION_SWITCH, "", "o", "of", "2", "on off", "on|yes", "|",
            "enabled-for-all-ranks");
}

static void counts(void **state)
{
    (void)state;
    MEANS(PMTAP_OPTION_COUNT, 10, "10", "010");
    MEANS(PMTAP_OPTION_COUNT, UINT64_MAX, "18446744073709551615");
    REFUSED(PMTAP_OPTION_COUNT, "", "-1", "1.5", "10k", "1e3", "0x10", "1 2",
            "18446744073709551616");
}

static void a_thousands_separator_is_never_read_as_a_point(void **state)
{
    (void)state;
    REFUSED(PMTAP_OPTION_COUNT, "10.000", "10,000", "10 000", "10'000", "1.000.000");
    REFUSED(PMTAP_OPTION_BYTES, "2048.000", "2048.000 bytes", "1,024K");
    REFUSED(PMTAP_OPTION_DURATION, "1.000ns", "1,000ms");
}

static void sizes(void **state)
{
    (void)state;
    MEANS(PMTAP_OPTION_BYTES, 8 << 20, "8M", "8m", "8MB", "8 MiB", "8Mi", "8\u00a0MB", "8\u2009M",
          "8.0M", "8192k", "8388608", "8388608 bytes", "0.0078125G");
    MEANS(PMTAP_OPTION_BYTES, 512, ".5K", "0.5 KB");
    MEANS(PMTAP_OPTION_BYTES, UINT64_C(3) << 39, "1.5T");
    MEANS(PMTAP_OPTION_BYTES, 0, "0", "0M");
    REFUSED(PMTAP_OPTION_BYTES, "", "M", ".M", "8X", "8M8", "8 M B", "8M each", "-8M", "1,5M",
            "1.5", "8s", "8m|mb", "16777216T", "16777215.9999999999999999T");
}

static void durations(void **state)
{
    (void)state;
    MEANS(PMTAP_OPTION_DURATION, 500 * PMTAP_MILLISECOND, "0.5s", ".5 S", "500ms", "500000us",
          "500000\u00b5s", "500000 \u03bcs", "500000000ns", "0.50000000000000000000001 seconds");
    MEANS(PMTAP_OPTION_DURATION, 290 * PMTAP_MILLISECOND, "0.29s");
    MEANS(PMTAP_OPTION_DURATION, 43200 * PMTAP_SECOND, "0.5d", "12h", "12 hrs", "720m", "720 mins");
    MEANS(PMTAP_OPTION_DURATION, 0, "0", "0.0", "0s");
    REFUSED(PMTAP_OPTION_DURATION, "", "5", "0.5", "0,5s", "s", "1m30s", "1:30", "-1s", "213504d");
}

static void nothing_is_rounded_to_zero(void **state)
{
    (void)state;
    REFUSED(PMTAP_OPTION_BYTES, "0.0001K");
    REFUSED(PMTAP_OPTION_DURATION, "0.0001us");
}

static void rank_lists(void **state)
{
    (void)state;
    for (uint64_t rank = 0; rank < 10; rank++) {
        int expected = rank == 0 || (rank >= 4 && rank <= 7);
        assert_int_equal(pmtap_ranks_include("0,4-7", rank), expected);
        assert_int_equal(pmtap_ranks_include(" 4 - 7 , 0, ", rank), expected);
        assert_int_equal(pmtap_ranks_include("ALL", rank), 1);
    }
    const char *malformed[] = {"", ",", "0 1", "0,,1", "-1", "3-", "7-4", "1-2-3", "0,all", "0.5"};
    for (size_t i = 0; i < COUNT(malformed); i++)
        assert_int_equal(pmtap_ranks_include(malformed[i], 0), -1);
}

static void trimming_leaves_letters_whole(void **state)
{
    (void)state;
    /* The last byte of this a with a grave accent is that of a no-break space. */
    char text[] = "\ufeff \t\u00a0d\u00e9j\u00e0 \u2026\u00e0\u200b\u3000\r\n";
    assert_string_equal(pmtap_trim(text), "d\u00e9j\u00e0 \u2026\u00e0");
    char blank[] = " \u202f ", cut[] = "a\xe2\x80";
    assert_string_equal(pmtap_trim(blank), "");
    assert_string_equal(pmtap_trim(cut), "a\xe2\x80");
}

static struct pmtap_nearest nearest_to(const char *word)
{
    static const char *const words[] = {"output", "strict", "buffer_size", "timeline", "cycles"};
    struct pmtap_nearest nearest = {.word = word};
    for (size_t i = 0; i < COUNT(words); i++)
        pmtap_nearest_offer(&nearest, words[i], NULL);
    return nearest;
}

static void nearest_words(void **state)
{
    (void)state;
    static const struct {
        const char *word, *best;
        size_t distance;
    } cases[] = {{"TIMELINE", "timeline", 0}, {"ouput", "output", 1},
                 {"cycless", "cycles", 1},    {"strikt", "strict", 1},
                 {"cycels", "cycles", 1},     {"buffer", "buffer_size", 3}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct pmtap_nearest nearest = nearest_to(cases[i].word);
        assert_string_equal(nearest.best, cases[i].best);
        assert_int_equal(nearest.distance, cases[i].distance);
        assert_true(nearest.is_plausible);
    }
    assert_string_equal(nearest_to("output_directory").best, "output");
}

static void a_far_word_is_not_plausible(void **state)
{
    (void)state;
    const char *words[] = {"", "x", "out", "input", "strand", "PAPI_TOT_CYC"};
    for (size_t i = 0; i < COUNT(words); i++)
        assert_false(nearest_to(words[i]).is_plausible);
}

static void each_choice_is_listed_once(void **state)
{
    (void)state;
    struct pmtap_nearest nearest = {.word = "x"};
    const char *words[] = {"cpu2", "cpu", "pu", "pu", "cpu", "cpu2"};
    for (size_t i = 0; i < COUNT(words); i++)
        pmtap_nearest_offer(&nearest, words[i], NULL);
    assert_string_equal(nearest.choices, " cpu2, cpu, pu,");
}

static void a_candidate_too_long_to_keep_is_passed_over(void **state)
{
    (void)state;
    struct pmtap_nearest nearest = {.word = "x"};
    char candidate[sizeof nearest.best + 1] = "";
    memset(candidate, 'x', sizeof nearest.best);
    pmtap_nearest_offer(&nearest, candidate, NULL);
    assert_string_equal(nearest.best, "");
    pmtap_nearest_offer(&nearest, candidate + 1, NULL);
    assert_string_equal(nearest.best, candidate + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(switches),
        cmocka_unit_test(counts),
        cmocka_unit_test(a_thousands_separator_is_never_read_as_a_point),
        cmocka_unit_test(sizes),
        cmocka_unit_test(durations),
        cmocka_unit_test(nothing_is_rounded_to_zero),
        cmocka_unit_test(rank_lists),
        cmocka_unit_test(trimming_leaves_letters_whole),
        cmocka_unit_test(nearest_words),
        cmocka_unit_test(a_far_word_is_not_plausible),
        cmocka_unit_test(each_choice_is_listed_once),
        cmocka_unit_test(a_candidate_too_long_to_keep_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
