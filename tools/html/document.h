/* One self-contained page: its head, its sections, and the list of them. */
#ifndef PMTAP_HTML_DOCUMENT_H
#define PMTAP_HTML_DOCUMENT_H

#include "html/markup.h"
#include "report/page.h"

/* Must stay where it is between html_begin and html_end. */
struct html {
    FILE *out; /* takes markup; it changes with each section */

    /* What is said on this becomes a paragraph, and a table that is finished on it a sortable one.
     * What is written to its `out` is shown as text. */
    struct page page;

    size_t most_rows; /* of a table; its section says how many more there are */

    FILE *file, *main;
    struct html_buffer {
        char *bytes;
        size_t length;
    } body, section, loose;
    size_t loose_shown;
    char *title;                      /* of the open section */
    size_t text_bytes, rows_left_out; /* in it */
    struct lines headings, sections;  /* the titles of those that were written */
};

/* Titles are printable. */
void html_begin(struct html *html, FILE *file, const char *title, bool shows_all);
void html_end(struct html *html);

/* The large heading, with a smaller line above it. Paragraphs may follow before any section. */
void html_heading(struct html *html, const char *above, const char *title);

/* A section in which nothing is written is left out. Its notes go below it, and are freed; they may
 * be null. Sections do not nest. */
void html_begin_section(struct html *html, const char *title);
void html_end_section(struct html *html, struct names *notes);

/* Keeps the page small enough to mail. A row or a paragraph is written only if the open section has
 * room for it, and then its bytes are added to `text_bytes`. */
bool html_has_room(const struct html *html);

/* A list of printable sentences, or nothing. `look` is "findings", "warnings" or "notes". */
void html_list(struct html *html, const char *look, const struct lines *lines);

#endif
