/* Text from a recording: any bytes, with no terminator. */
#ifndef PMTAP_READER_TEXT_H
#define PMTAP_READER_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    const char *bytes;
    size_t length;
};

struct text text_of(const char *string);
bool text_equal(struct text a, struct text b);
bool text_is(struct text text, const char *string);
int text_order(struct text a, struct text b);

/* Removes and returns what comes before the next separator, or all that is left. */
struct text text_split(struct text *rest, char separator);

/* At most `limit` bytes, without cutting a character in two. */
struct text text_start(struct text text, size_t limit);

/* Terminated copies, to be released with text_free. */
struct text text_copy(struct text text);
struct text text_joined(struct text first, char separator, struct text second);
void text_free(struct text text);

/* The length of the well-formed UTF-8 character that `text` starts with, or 0. */
size_t text_decode(struct text text, uint32_t *character);

/* Controls, and characters that are invisible or reorder a line. */
bool character_is_unsafe(uint32_t character);

enum text_form {
    TEXT_UTF8,     /* bytes that are not UTF-8 become \xHH */
    TEXT_PRINTABLE /* so do those of unsafe characters */
};

/* A terminated copy in valid UTF-8, which the caller frees. Distinct texts stay distinct, because
 * a backslash that would read as the start of \xHH becomes \x5c. */
struct text text_escape(struct text text, enum text_form form);

/* The printable form as a string, which the caller frees. */
char *text_printable(struct text text);

/* Whether the user's `word` is the text as it is stored or as it is shown. */
bool text_is_spelt(struct text text, const char *word);

/* As sprintf, into a string that the caller frees. */
char *string_format(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *string_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Extends such a string, or starts one if it is null. */
void string_append(char **string, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Sentences for the user. Whoever adds one makes the names and paths in it printable first. */
struct lines {
    char **items;
    size_t count;
};

void lines_add(struct lines *lines, const char *format, ...) __attribute__((format(printf, 2, 3)));
void lines_free(struct lines *lines);

#endif
