/* The syntax and limits of a config file. tests/e2e/test_config.py checks the messages. */
#include "settings.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define READ(literal) read_bytes(literal, sizeof(literal) - 1)

static char large[PMTAP_CONFIG_FILE_MAX + 2];

/* Returns the number of errors. */
static unsigned read_bytes(const char *bytes, size_t length)
{
    pmtap_config_reset();
    pmtap_config_read_bytes(bytes, length, "test");
    return pmtap_config_errors();
}

static const char *value_of(const char *section, const char *key)
{
    const struct pmtap_setting *setting = pmtap_config_find(section, key);
    return setting ? setting->value : "(unset)";
}

static void values_are_cut_from_quotes_and_comments(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"k = a b", "a b"},
                                           {"k=a#b;c", "a#b;c"},
                                           {"k = a\t# b", "a"},
                                           {"k = a\u00a0; b", "a"},
                                           {"k = # b", ""},
                                           {"k = \"\"", ""},
                                           {"k = \"a # b\"#c", "a # b"},
                                           {"k = 'a \"b\"'", "a \"b\""},
                                           {"k = \u2018a\u2019", "a"},
                                           {"k = \u201ea\u201c", "a"},
                                           {"k = it's", "it's"},
                                           {"k = \"a\", 'b',\u201cc\u201d # d", "a, b,c"},
                                           {"k = a, \"b # c\", d", "a, b # c, d"},
                                           {"k = \"a\",# b", "a,"},
                                           {"k = a,#b", "a,#b"},
                                           {"k = '$A', \"b\"", "$A, b"},
                                           {"k = 1#2 # c", "1#2"},
                                           {"k = a=b", "a=b"},
                                           {"k = 'a = b'", "a = b"},
                                           {"k = //host/a//b", "//host/a//b"},
                                           {"k = C:\\new", "C:\\new"},
                                           {"k = '${A}'", "${A}"},
                                           {"k = 5$ # $A", "5$"},
                                           {"k = caf\xe9", "caf\xe9"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(read_bytes(cases[i][0], strlen(cases[i][0])), 0);
        assert_string_equal(value_of("", "k"), cases[i][1]);
    }
}

static void a_broken_line_sets_nothing_and_spares_the_next(void **state)
{
    (void)state;
    static const char *const lines[] = {
        "k",           "= a",         "k # = a",   "k == a",    "k = a j = b", "k = a // why",
        "k = \"a",     "k = 'a\"",    "k = 'a' b", "k = $HOME", "k = a/${b}",  "k = \"$(id)\"",
        "k = 'a', $B", "k = 'a', 'b", "k = a#$B"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        int length = snprintf(large, sizeof large, "%s\nnext = 1", lines[i]);
        assert_int_equal(read_bytes(large, (size_t)length), 1);
        assert_string_equal(pmtap_config_at(0)->key, "next");
        assert_null(pmtap_config_at(1));
    }
}

static void keys_under_a_broken_heading_join_no_section(void **state)
{
    (void)state;
    assert_int_equal(READ("[a]\nk = 1\n[b\nj = 2\n[c] d\nj = 3\n[E]\nSome-Key = 4"), 2);
    assert_string_equal(pmtap_config_at(0)->key, "a.k");
    assert_string_equal(pmtap_config_at(1)->key, "e.some_key");
    assert_null(pmtap_config_at(2));
}

static void every_line_ending_counts_once(void **state)
{
    (void)state;
    assert_int_equal(READ("a=1\r\nb=2\rc=3\n\r\n\rd=4\r\n\x1a"), 0);
    static const uint32_t lines[] = {1, 2, 3, 6};
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pmtap_config_at(i)->line, lines[i]);
}

static void utf16_is_read_in_either_order_with_or_without_a_mark(void **state)
{
    (void)state;
    static const uint16_t units[] = {0xfeff, 'k', '=', 0xe9, 0x4e0a, 0xd83d, 0xde00, '\r', '\n'};
    for (size_t form = 0; form < 4; form++) {
        size_t is_big = form & 1, length = 0;
        for (size_t i = form / 2; i < sizeof units / sizeof *units; i++, length += 2) {
            large[length + is_big] = (char)(units[i] & 0xff);
            large[length + !is_big] = (char)(units[i] >> 8);
        }
        assert_int_equal(read_bytes(large, length), 0);
        assert_string_equal(value_of("", "k"), "\u00e9\u4e0a\U0001f600");
    }
}

static void a_null_byte_ends_the_file_and_cuts_no_value_short(void **state)
{
    (void)state;
    assert_int_equal(READ("a = 1\nb = 10\0 00\nc = 3\n"), 1);
    assert_string_equal(value_of("", "a"), "1");
    assert_null(pmtap_config_at(1));
}

static void a_line_is_taken_whole_or_not_at_all(void **state)
{
    (void)state;
    memset(large, 'k', sizeof large);
    large[1] = '=';
    for (size_t length = 8180; length < 8200; length++) {
        bool is_refused = read_bytes(large, length);
        assert_int_equal(is_refused, length > 8188);
        assert_int_equal(strlen(value_of("", "k")), is_refused ? strlen("(unset)") : length - 2);
    }
}

static void a_file_is_taken_whole_or_not_at_all(void **state)
{
    (void)state;
    memset(large, '\n', sizeof large);
    large[0] = 'k';
    large[1] = '=';
    assert_int_equal(read_bytes(large, PMTAP_CONFIG_FILE_MAX), 0);
    assert_non_null(pmtap_config_at(0));
    assert_int_equal(read_bytes(large, PMTAP_CONFIG_FILE_MAX + 1), 1);
    assert_null(pmtap_config_at(0));
}

static void settings_past_the_limits_are_errors(void **state)
{
    (void)state;
    size_t heading = (size_t)snprintf(large, sizeof large, "[%01000d]\n", 0), length = heading;
    for (int i = 0; i < 513; i++)
        length += (size_t)snprintf(large + length, sizeof large - length, "k%d=\n", i);
    assert_int_equal(read_bytes(large + heading, length - heading), 1);
    assert_string_equal(value_of("", "k511"), "");

    /* Each key is stored with its section, so this needs four times the room that there is. */
    assert_int_not_equal(read_bytes(large, length), 0);
    assert_string_equal(pmtap_config_at(99)->key + 1000, ".k99");
    assert_null(pmtap_config_at(200));
}

static void settings_get_their_exact_values(void **state)
{
    (void)state;
    READ("BUFFER_SIZE = '8 MiB'\nflush_interval = 0.5s\nstrict = yes\nmax_depth = 0\n"
         "[Schedule]\nskip-first = 100");
    pmtap_config_read_flag("flush_interval=2ms");
    pmtap_config_read_flag("strict=perhaps");
    pmtap_settings_apply();
    assert_int_equal(pmtap_config_errors(), 2);
    assert_int_equal(pmtap_settings.buffer_size, 8 << 20);
    assert_int_equal(pmtap_settings.flush_interval, 2000000);
    assert_int_equal(pmtap_settings.strict, 1);
    assert_int_equal(pmtap_settings.max_depth, 128);
    assert_int_equal(pmtap_settings.schedule.skip_first, 100);
}

static void every_default_is_valid(void **state)
{
    (void)state;
    pmtap_config_reset();
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++) {
        snprintf(large, sizeof large, "%s%s%s=%s", key->section, *key->section ? "." : "",
                 key->option.key, key->option.fallback);
        pmtap_config_read_flag(large);
    }
    pmtap_settings_apply();
    assert_int_equal(pmtap_config_errors(), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_cut_from_quotes_and_comments),
        cmocka_unit_test(a_broken_line_sets_nothing_and_spares_the_next),
        cmocka_unit_test(keys_under_a_broken_heading_join_no_section),
        cmocka_unit_test(every_line_ending_counts_once),
        cmocka_unit_test(utf16_is_read_in_either_order_with_or_without_a_mark),
        cmocka_unit_test(a_null_byte_ends_the_file_and_cuts_no_value_short),
        cmocka_unit_test(a_line_is_taken_whole_or_not_at_all),
        cmocka_unit_test(a_file_is_taken_whole_or_not_at_all),
        cmocka_unit_test(settings_past_the_limits_are_errors),
        cmocka_unit_test(settings_get_their_exact_values),
        cmocka_unit_test(every_default_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
