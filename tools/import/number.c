#include "import/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "reader/memory.h"

#define DIGITS "0123456789"

/* A spreadsheet keeps 15, of which it may leave out a few zeros at the end. */
enum { DIGITS_IF_WHOLE = 13, RUN_LIMIT = 12 };

/* Digits, and the separator before them: '.', ',', or ' ' for one that can only group. */
struct run {
    const char *digits;
    size_t length;
    char separator;
};

bool number_is_missing(const char *text)
{
    static const char *const spellings[] = {"", "N/A", "#N/A", "NA", "NaN", "None", "null", "-"};
    if (*text >= '0' && *text <= '9')
        return false;
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcasecmp(text, spellings[i]) == 0)
            return true;
    return false;
}

static char take_separator(const char **text)
{
    static const char *const grouping[] = {" ", "'", "\u202f", "\u2019"};
    if (**text == '.' || **text == ',')
        return *(*text)++;
    for (size_t i = 0; **text && i < COUNT_OF(grouping); i++) {
        if (strncmp(*text, grouping[i], strlen(grouping[i])) == 0) {
            *text += strlen(grouping[i]);
            return ' ';
        }
    }
    return 0;
}

static size_t take_runs(const char **text, struct run runs[RUN_LIMIT])
{
    size_t count = 0;
    char separator = 0;
    do {
        runs[count] = (struct run){*text, strspn(*text, DIGITS), separator};
        *text += runs[count++].length;
    } while (count < RUN_LIMIT && (separator = take_separator(text)));
    return count;
}

static bool are_thousands(const struct run *runs, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (runs[i].length != 3 || runs[i].separator != runs[1].separator)
            return false;
    return count == 1 || (runs->length >= 1 && runs->length <= 3 && *runs->digits != '0');
}

static bool take_exponent(const char *text, int *exponent)
{
    if (*text != 'e' && *text != 'E')
        return !*text;
    const char *digits = text + 1 + (text[1] == '+' || text[1] == '-');
    size_t length = strspn(digits, DIGITS);
    if (!length || length > 2 || digits[length])
        return false;
    *exponent = (int)strtol(text + 1, NULL, 10);
    return true;
}

static bool keep_digits(const struct run *runs, size_t count, struct number *number)
{
    size_t seen = 0;
    for (const struct run *run = runs; run < runs + count; run++) {
        seen += run->length;
        for (size_t i = 0; seen <= NUMBER_DIGIT_LIMIT && i < run->length; i++)
            if (number->digit_count || run->digits[i] != '0')
                number->digits[number->digit_count++] = run->digits[i];
    }
    return seen && seen <= NUMBER_DIGIT_LIMIT;
}

enum number_result number_parse(const char *text, char mark, struct number *number)
{
    *number = (struct number){0};
    if (number_is_missing(text))
        return NUMBER_MISSING;
    text += *text == '+' || *text == '\''; /* the latter makes a spreadsheet keep every digit */
    struct run runs[RUN_LIMIT];
    size_t count = take_runs(&text, runs);
    if (!take_exponent(text, &number->exponent) || !keep_digits(runs, count, number))
        return NUMBER_MALFORMED;
    if (count == 1)
        return NUMBER_READ;
    const struct run *last = &runs[count - 1];
    bool may_be_whole = !*text && are_thousands(runs, count);
    bool may_have_fraction = last->separator != ' ' && are_thousands(runs, count - 1) &&
                             (count == 2 || last->separator != runs[1].separator);
    if (!may_be_whole && !may_have_fraction)
        return NUMBER_MALFORMED;
    if (may_be_whole && may_have_fraction) {
        if (!mark)
            return NUMBER_AMBIGUOUS;
        may_have_fraction = last->separator == mark;
    } else if (may_have_fraction) {
        number->mark = last->separator;
    } else if (last->separator != ' ') {
        number->mark = last->separator == ',' ? '.' : ',';
    }
    number->has_thousands = count > (may_have_fraction ? 2 : 1);
    if (may_have_fraction)
        number->exponent -= (int)last->length;
    return NUMBER_READ;
}

bool number_is_rounded(const struct number *number)
{
    return number->exponent > 0 && number->digit_count && number->digit_count < DIGITS_IF_WHOLE;
}

bool number_integer(const struct number *number, int shift, uint64_t *value)
{
    int places = number->digit_count + number->exponent + shift;
    *value = 0;
    for (int i = 0; i < places; i++) {
        if (*value > INT64_MAX / 10)
            return false;
        *value = *value * 10 + (i < number->digit_count ? (uint64_t)(number->digits[i] - '0') : 0);
    }
    *value += places >= 0 && places < number->digit_count && number->digits[places] >= '5';
    return *value <= INT64_MAX;
}

double number_real(const struct number *number, int shift)
{
    uint64_t whole;
    if (number->exponent + shift >= 0 && number_integer(number, shift, &whole))
        return (double)whole;
    char text[NUMBER_DIGIT_LIMIT +
              16]; /* with no decimal mark, which strtod takes from the locale */
    snprintf(text, sizeof text, "0%.*se%d", number->digit_count, number->digits,
             number->exponent + shift);
    return strtod(text, NULL);
}
