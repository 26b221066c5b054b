#include "html/document.h"

#include "html/assets.h"
#include "html/table.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 240, USUAL_ROWS = 1000 };

static FILE *open_buffer(struct html_buffer *buffer)
{
    FILE *stream = open_memstream(&buffer->bytes, &buffer->length);
    if (!stream) {
        fputs("pmtap: out of memory\n", stderr);
        exit(1);
    }
    return stream;
}

static void write_paragraph(struct html *html, const char *printable)
{
    fputs("<p>", html->out);
    html_printable(html->out, printable);
    fputs("</p>\n", html->out);
}

/* So nothing that a part of the text report prints can be taken for markup. */
static void show_loose_text(struct html *html)
{
    fflush(html->page.out);
    struct text rest = {html->loose.bytes + html->loose_shown,
                        html->loose.length - html->loose_shown};
    html->loose_shown = html->loose.length;
    while (rest.length) {
        struct text line = text_copy(text_split(&rest, '\n'));
        if (line.length)
            write_paragraph(html, line.bytes);
        text_free(line);
    }
}

static void take_sentence(void *html, const char *sentence)
{
    show_loose_text(html);
    write_paragraph(html, sentence);
}

static void take_table(void *html, const struct table *table)
{
    show_loose_text(html);
    html_table(html, table);
}

void html_begin(struct html *html, FILE *file, const char *title, bool shows_all)
{
    static const struct page_form form = {take_sentence, take_table};
    *html = (struct html){.out = file, .file = file};
    html->most_rows = shows_all ? SIZE_MAX : USUAL_ROWS;
    html->page = (struct page){open_buffer(&html->loose), PAGE_WIDTH, .shows_all = shows_all,
                               .form = &form, .form_state = html};
    fprintf(file,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'; "
            "form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
            page_js_sha256);
    html_printable(file, title);
    fprintf(file, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<main>\n", page_css);
}

void html_end(struct html *html)
{
    show_loose_text(html);
    fputs("</main>\n<nav aria-label=\"Sections\"><b>pmtap</b>\n", html->out);
    for (size_t i = 0; i < html->contents.count; i++) {
        fprintf(html->out, "<a href=\"#s%zu\">", i + 1);
        html_printable(html->out, html->contents.items[i]);
        fputs("</a>\n", html->out);
    }
    fprintf(html->out, "</nav>\n<script>%s</script>\n</body>\n</html>\n", page_js);
    fclose(html->page.out);
    free(html->loose.bytes);
    lines_free(&html->contents);
}

void html_heading(struct html *html, const char *above, const char *title)
{
    fputs("<header><small>", html->out);
    html_printable(html->out, above);
    fputs("</small><h1>", html->out);
    html_printable(html->out, title);
    fputs("</h1></header>\n", html->out);
}

void html_list(struct html *html, const char *look, const struct lines *lines)
{
    if (!lines->count)
        return;
    fprintf(html->out, "<ul class=\"%s\">\n", look);
    for (size_t i = 0; i < lines->count; i++) {
        fputs("<li>", html->out);
        html_printable(html->out, lines->items[i]);
        fputs("</li>\n", html->out);
    }
    fputs("</ul>\n", html->out);
}

void html_begin_section(struct html *html, const char *title)
{
    show_loose_text(html);
    html->title = string_format("%s", title);
    html->out = open_buffer(&html->section);
}

static void write_notes(struct html *html, struct names *notes)
{
    struct lines lines = {0};
    for (uint32_t i = 1; i <= notes->count; i++) {
        struct text note = names_text(notes, i);
        lines_add(&lines, "%.*s", (int)note.length, note.bytes);
    }
    html_list(html, "notes", &lines);
    lines_free(&lines);
    names_free(notes);
    *notes = (struct names){0};
}

void html_end_section(struct html *html, struct names *notes)
{
    show_loose_text(html);
    if (notes)
        write_notes(html, notes);
    fclose(html->out);
    html->out = html->file;
    if (html->section.length) {
        lines_add(&html->contents, "%s", html->title);
        fprintf(html->out, "<section id=\"s%zu\"><h2>", html->contents.count);
        html_printable(html->out, html->title);
        fputs("</h2>\n", html->out);
        fwrite(html->section.bytes, 1, html->section.length, html->out);
        fputs("</section>\n", html->out);
    }
    free(html->section.bytes);
    free(html->title);
}
