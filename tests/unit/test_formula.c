/* The arithmetic of derived metrics. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

static unsigned names_asked;

/* A name is worth its length, but for "lost" and "nan". */
static bool input(void *context, const char *name, size_t length, double *value)
{
    (void)context;
    names_asked++;
    *value = length == 3 && memcmp(name, "nan", 3) == 0 ? NAN : (double)length;
    return !(length == 4 && memcmp(name, "lost", 4) == 0);
}

/* From a copy without a terminator, so that a sanitizer sees a read past the end. */
static enum formula_result evaluate(const char *text, double *value)
{
    size_t length = strlen(text);
    char *copy = malloc(length + !length);
    for (size_t i = 0; i < length; i++)
        copy[i] = text[i];
    enum formula_result result = formula_evaluate(copy, length, input, NULL, value);
    free(copy);
    return result;
}

static void expect_all(const char *const *texts, enum formula_result expected)
{
    for (double value = 7; *texts; texts++)
        if (evaluate(*texts, &value) != expected || value != 7)
            fail_msg("'%s' does not give result %d", *texts, expected);
}

static void computes(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        double value;
    } cases[] = {
        {"1 + 2 * 3", 7},
        {"(1+2)*3", 9},
        {"8 - 4 - 2", 2},
        {"8 / 4 / 2", 1},
        {"\t2 * -3 ", -6},
        {"-(1 - 3)", 2},
        {"1 - -1", 2},
        {"+.5 + 5.", 5.5},
        {"0.1", 0.1},
        {"1e9", 1e9},
        {"2.5E-3", 25e-4},
        {"1e+2", 100},
        {"a_1 * min", 9},
        {"min(2, 3)", 2},
        {"min(3, 2)", 2},
        {"max (ab, 1 + 2)", 3},
        {"max(3, 2)", 3},
        {"0e999999999", 0},
        {"18446744073709551616", 0x1p64},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        double value = NAN;
        if (evaluate(cases[i].text, &value) != FORMULA_VALUE || value != cases[i].value)
            fail_msg("'%s' gives %g", cases[i].text, value);
    }
}

static void refuses_what_is_malformed(void **state)
{
    (void)state;
    expect_all(
        (const char *[]){"",          " ",      "1 +",     "(1",       "1)",     "1 2",
                         "a b",       "2a",     "1,5",     ".",        "1e",     "1e+",
                         "1..2",      "0x10",   "a ^ 2",   "--1",      "min(1)", "min(1, 2, 3)",
                         "sum(1, 2)", "lost +", "1 / 0 +", "\xc3\xa9", NULL},
        FORMULA_MALFORMED);
    double value;
    assert_int_equal(formula_evaluate("1\0+1", 4, input, NULL, &value), FORMULA_MALFORMED);
}

static void hides_no_undefined_step(void **state)
{
    (void)state;
    expect_all((const char *[]){"1 / 0", "0 / 0", "1 / (1 / 0)", "min(1, 1 / (a - 1))", "1e999",
                                "1e200 * 1e200 * 0", "max(nan, 1)", NULL},
               FORMULA_UNDEFINED);
}

static void asks_for_every_name(void **state)
{
    (void)state;
    names_asked = 0;
    expect_all((const char *[]){"lost + a / 0 + min(b, c)", NULL}, FORMULA_NO_INPUT);
    assert_int_equal(names_asked, 4);
}

static enum formula_result evaluate_nested(size_t depth)
{
    char *text = calloc(2 * depth + 2, 1);
    memset(text, '(', depth);
    text[depth] = '1';
    memset(text + depth + 1, ')', depth);
    double value;
    enum formula_result result = evaluate(text, &value);
    free(text);
    return result;
}

static void bounds_its_depth(void **state)
{
    (void)state;
    assert_int_equal(evaluate_nested(32), FORMULA_VALUE);
    assert_int_equal(evaluate_nested(33), FORMULA_MALFORMED);
    assert_int_equal(evaluate_nested(1 << 20), FORMULA_MALFORMED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes), cmocka_unit_test(refuses_what_is_malformed),
        cmocka_unit_test(hides_no_undefined_step), cmocka_unit_test(asks_for_every_name),
        cmocka_unit_test(bounds_its_depth)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
