#include "report/escape.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void write_json_escape(FILE *out, uint32_t character)
{
    if (character < 0x10000) {
        fprintf(out, "\\u%04x", character);
        return;
    }
    character -= 0x10000;
    fprintf(out, "\\u%04x\\u%04x", 0xd800 + (character >> 10), 0xdc00 + (character & 0x3ff));
}

void write_json_string(FILE *out, struct text text)
{
    struct text valid = text_escape(text, TEXT_UTF8);
    putc_unlocked('"', out);
    for (struct text rest = valid; rest.length;) {
        uint32_t character;
        size_t length = text_decode(rest, &character);
        if (character == '"' || character == '\\')
            putc_unlocked('\\', out);
        if (character_is_unsafe(character))
            write_json_escape(out, character);
        else
            for (size_t i = 0; i < length; i++)
                putc_unlocked(rest.bytes[i], out);
        rest = (struct text){rest.bytes + length, rest.length - length};
    }
    putc_unlocked('"', out);
    text_free(valid);
}

void write_csv_field(FILE *out, struct text text)
{
    char *printable = text_printable(text);
    /* A leading apostrophe is doubled too, or 'x and x's guarded form could be the same. */
    char first = printable[strspn(printable, " ")];
    bool needs_guard = first && strchr("=+-@'", first);
    bool needs_quotes = strpbrk(printable, "\",; ") != NULL;
    if (needs_quotes)
        putc_unlocked('"', out);
    if (needs_guard)
        putc_unlocked('\'', out);
    for (const char *next = printable; *next; next++) {
        if (*next == '"')
            putc_unlocked('"', out);
        putc_unlocked(*next, out);
    }
    if (needs_quotes)
        putc_unlocked('"', out);
    free(printable);
}

bool write_number(FILE *out, long double value)
{
    if (!(fabsl(value) <= DBL_MAX))
        return false;
    if (value >= 0 && value < 0x1p64L && value == (long double)(unsigned long long)value) {
        fprintf(out, "%llu", (unsigned long long)value);
        return true;
    }
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", (double)value);
    if (strtod(digits, NULL) != (double)value)
        snprintf(digits, sizeof digits, "%.17g", (double)value);
    fputs(digits, out);
    return true;
}
