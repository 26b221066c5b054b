/* Lines that fit a terminal. Every string here is printable already: see text_printable. */
#ifndef PMTAP_REPORT_PAGE_H
#define PMTAP_REPORT_PAGE_H

#include "reader/text.h"

#include <stdio.h>

struct table;

/* Takes a page's sentences and tables, to give them another form than lines of text. */
struct page_form {
    void (*take_sentence)(void *state, const char *sentence);
    void (*take_table)(void *state, const struct table *table);
};

struct page {
    FILE *out;
    size_t width;
    bool shows_all;               /* fold no row and shorten no name */
    bool is_brief;                /* leave out what does not fit */
    size_t row_factor;            /* if not 0, tables have so many times their usual rows */
    const struct page_form *form; /* or null */
    void *form_state;
};

/* As wide as $COLUMNS, or else the terminal that will show `out`, or else 100. */
struct page page_on(FILE *out);

/* How many rows a table has on this page before the rest is folded. */
static inline size_t page_rows(const struct page *page, size_t usual)
{
    return page->row_factor ? page->row_factor * usual : usual;
}

/* Breaks lines at spaces, and indents all but the first by `hang`. A word is never broken, because
 * it may be a path that the user wants to copy. */
void page_say(const struct page *page, size_t hang, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* In terminal columns. */
size_t width_of(struct text text);

/* The longest start that is at most `width` wide. */
struct text start_within(struct text text, size_t width);

/* A copy, which the caller frees, with "..." for its middle if it is wider than `width`. */
char *shortened(const char *string, size_t width);

/* Any bytes, made printable and short enough for a sentence. */
struct mention {
    char text[256];
};
struct mention mention(struct text name);

#endif
