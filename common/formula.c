#include "formula.h"

#include <math.h>
#include <string.h>

enum { DEPTH_LIMIT = 32, EXPONENT_LIMIT = 999 };

struct parser {
    const char *at, *end;
    formula_input input;
    void *context;
    unsigned depth;
    bool is_malformed, lacks_input, is_undefined;
};

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool starts_name(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_';
}

size_t formula_name_length(const char *text, size_t length)
{
    size_t taken = 0;
    while (taken < length && (starts_name(text[taken]) || (taken && is_digit(text[taken]))))
        taken++;
    return taken;
}

/* Zero at the end, and after a mistake, so that every loop stops. */
static char peek(const struct parser *parser)
{
    return (char)(parser->at < parser->end && !parser->is_malformed ? *parser->at : '\0');
}

static void skip_blanks(struct parser *parser)
{
    while (peek(parser) == ' ' || peek(parser) == '\t')
        parser->at++;
}

static bool take_adjacent(struct parser *parser, char letter)
{
    bool is_there = peek(parser) == letter;
    parser->at += is_there;
    return is_there;
}

static bool take(struct parser *parser, char letter)
{
    skip_blanks(parser);
    return take_adjacent(parser, letter);
}

static void expect(struct parser *parser, char letter)
{
    if (!take(parser, letter))
        parser->is_malformed = true;
}

/* At each step, because 1 / (1 / 0) would end up finite. */
static double checked(struct parser *parser, double value)
{
    parser->is_undefined |= !isfinite(value);
    return isfinite(value) ? value : 1;
}

/* Appends digits to `value`, and returns how many there were. */
static size_t take_digits(struct parser *parser, long double *value)
{
    size_t count = 0;
    for (; is_digit(peek(parser)); count++)
        *value = *value * 10 + (*parser->at++ - '0');
    return count;
}

/* Not strtod, whose decimal point is the locale's. */
static double number(struct parser *parser)
{
    long double digits = 0, exponent = 0, power = 1;
    size_t whole = take_digits(parser, &digits);
    size_t decimals = take_adjacent(parser, '.') ? take_digits(parser, &digits) : 0;
    parser->is_malformed |= !whole && !decimals;
    if (take_adjacent(parser, 'e') || take_adjacent(parser, 'E')) {
        bool is_negative = !take_adjacent(parser, '+') && take_adjacent(parser, '-');
        parser->is_malformed |= !take_digits(parser, &exponent);
        exponent = is_negative ? -exponent : exponent;
    }
    exponent -= (long double)decimals;
    for (int i = 0; i < EXPONENT_LIMIT && i < (exponent < 0 ? -exponent : exponent); i++)
        power *= 10;
    return checked(parser, (double)(exponent < 0 ? digits / power : digits * power));
}

/* NOLINTBEGIN(misc-no-recursion): DEPTH_LIMIT bounds it. */
static double sum(struct parser *parser);

static double call(struct parser *parser, const char *name, size_t length)
{
    bool is_min = length == 3 && memcmp(name, "min", 3) == 0;
    parser->is_malformed |= !is_min && !(length == 3 && memcmp(name, "max", 3) == 0);
    double first = sum(parser);
    expect(parser, ',');
    double second = sum(parser);
    expect(parser, ')');
    return (first < second) == is_min ? first : second;
}

static double operand(struct parser *parser)
{
    double value = 1;
    if (take(parser, '(')) {
        value = sum(parser);
        expect(parser, ')');
        return value;
    }
    if (!starts_name(peek(parser)))
        return number(parser);
    const char *name = parser->at;
    size_t length = formula_name_length(name, (size_t)(parser->end - name));
    parser->at += length;
    if (take(parser, '('))
        return call(parser, name, length);
    parser->lacks_input |= !parser->input(parser->context, name, length, &value);
    return checked(parser, value);
}

static double factor(struct parser *parser)
{
    bool is_negative = !take(parser, '+') && take(parser, '-');
    return is_negative ? -operand(parser) : operand(parser);
}

static double product(struct parser *parser)
{
    double value = factor(parser);
    for (bool divides; (divides = take(parser, '/')) || take(parser, '*');) {
        double other = factor(parser);
        value = checked(parser, !divides ? value * other : other != 0 ? value / other : NAN);
    }
    return value;
}

static double sum(struct parser *parser)
{
    parser->is_malformed |= parser->depth > DEPTH_LIMIT;
    parser->depth++;
    double value = product(parser);
    for (bool adds; (adds = take(parser, '+')) || take(parser, '-');)
        value = checked(parser, adds ? value + product(parser) : value - product(parser));
    parser->depth--;
    return value;
}
/* NOLINTEND(misc-no-recursion) */

enum formula_result formula_evaluate(const char *text, size_t length, formula_input input,
                                     void *context, double *value)
{
    if (!length)
        return FORMULA_MALFORMED;
    struct parser parser = {.at = text, .end = text + length, .input = input, .context = context};
    double result = sum(&parser);
    if (parser.is_malformed || parser.at != parser.end)
        return FORMULA_MALFORMED;
    if (parser.lacks_input || parser.is_undefined)
        return parser.lacks_input ? FORMULA_NO_INPUT : FORMULA_UNDEFINED;
    *value = result != 0 ? result : 0; /* never -0 */
    return FORMULA_VALUE;
}

enum formula_role formula_role_named(const char *word, size_t length)
{
    static const char *const words[] = {
        [ROLE_WORK] = "work",
        [ROLE_TRAFFIC] = "traffic",
        [ROLE_PARTIAL_TRAFFIC] = "partial-traffic",
        [ROLE_INTENSITY] = "intensity",
        [ROLE_COMPUTE_LOAD] = "compute-load",
        [ROLE_MEMORY_LOAD] = "memory-load",
        [ROLE_LOAD] = "load",
    };
    for (enum formula_role role = ROLE_WORK; role <= ROLE_LOAD; role++)
        if (strlen(words[role]) == length && memcmp(words[role], word, length) == 0)
            return role;
    return ROLE_NONE;
}
