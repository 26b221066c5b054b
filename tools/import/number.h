/* Numbers as a profiler or a spreadsheet writes them, in any locale. None has a sign. */
#ifndef PMTAP_IMPORT_NUMBER_H
#define PMTAP_IMPORT_NUMBER_H

#include "reader/text.h"

enum { NUMBER_DIGIT_LIMIT = 64 };

/* The digits, without leading zeros, times ten to the exponent. */
struct number {
    char digits[NUMBER_DIGIT_LIMIT];
    int digit_count, exponent;
    char mark; /* the decimal mark that the spelling proves, or 0 */
    bool has_thousands;
};

enum number_result {
    NUMBER_READ,
    NUMBER_MISSING,   /* empty, N/A and the like */
    NUMBER_AMBIGUOUS, /* 1,234 or 1.234, and `mark` is 0 */
    NUMBER_MALFORMED
};

/* `mark` is the file's decimal mark, or 0 if that is not known. */
enum number_result number_parse(const char *text, char mark, struct number *number);
bool number_is_missing(const char *text);

/* Whether an exponent stands in for digits that a spreadsheet dropped, as in 8.1E+14. */
bool number_is_rounded(const struct number *number);

/* The number times 10^shift, to the nearest integer. False if that passes INT64_MAX. */
bool number_integer(const struct number *number, int shift, uint64_t *value);
double number_real(const struct number *number, int shift);

#endif
