#include "html/document.h"

#include "html/assets.h"
#include "html/table.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_WIDTH = 240, ROW_FACTOR = 16, USUAL_ROWS = 1000, SECTION_BYTES = 320 << 10 };

static FILE *open_buffer(struct html_buffer *buffer)
{
    FILE *stream = open_memstream(&buffer->bytes, &buffer->length);
    if (!stream) {
        fputs("pmtap: out of memory\n", stderr);
        exit(1);
    }
    return stream;
}

bool html_has_room(const struct html *html)
{
    return html->page.shows_all || html->text_bytes < SECTION_BYTES;
}

static void write_paragraph(struct html *html, const char *printable)
{
    if (!html_has_room(html))
        return;
    html->text_bytes += strlen(printable);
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
    *html = (struct html){.file = file};
    html->out = html->main = open_buffer(&html->body);
    html->most_rows = shows_all ? SIZE_MAX : USUAL_ROWS;
    html->page = (struct page){open_buffer(&html->loose), PAGE_WIDTH,    .shows_all = shows_all,
                               .row_factor = ROW_FACTOR,  .form = &form, .form_state = html};
    fprintf(file,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "style-src 'unsafe-inline'; script-src 'sha256-%s'; base-uri 'none'; "
            "form-action 'none'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>",
            page_js_sha256);
    html_printable(file, title);
    fprintf(file, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", page_css);
}

static void write_links(FILE *out, char kind, const struct lines *titles)
{
    fputs("<nav aria-label=\"Contents\"><b>pmtap</b>\n", out);
    for (size_t i = 0; i < titles->count; i++) {
        fprintf(out, "<a href=\"#%c%zu\">", kind, i + 1);
        html_printable(out, titles->items[i]);
        fputs("</a>\n", out);
    }
    fputs("</nav>\n", out);
}

static const char footer[] =
    "<footer><span>12.3</span> is measured, <span class=\"estimated\">~12.3</span> is estimated, "
    "and <span class=\"absent\">-</span> is absent. In pictures, an estimate is dashed.</footer>\n"
    "<svg class=\"patterns\" aria-hidden=\"true\"><pattern id=\"hatch\" width=\"5\" height=\"5\" "
    "patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
    "<rect width=\"5\" height=\"5\"/><path d=\"M1 0v5\"/></pattern></svg>\n";

void html_end(struct html *html)
{
    show_loose_text(html);
    fclose(html->main);
    if (html->headings.count > 1)
        write_links(html->file, 'h', &html->headings);
    else
        write_links(html->file, 's', &html->sections);
    fputs("<main>\n", html->file);
    fwrite(html->body.bytes, 1, html->body.length, html->file);
    fprintf(html->file, "%s</main>\n<script>%s</script>\n</body>\n</html>\n", footer, page_js);
    fclose(html->page.out);
    free(html->loose.bytes);
    free(html->body.bytes);
    lines_free(&html->headings);
    lines_free(&html->sections);
}

void html_heading(struct html *html, const char *above, const char *title)
{
    lines_add(&html->headings, "%s", above);
    html->text_bytes = 0;
    fprintf(html->out, "<header id=\"h%zu\"><small>", html->headings.count);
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
    if (html->rows_left_out)
        fprintf(html->out, "<p class=\"notes\">%zu more rows are left out; --all shows them.</p>\n",
                html->rows_left_out);
    if (notes)
        write_notes(html, notes);
    fclose(html->out);
    html->out = html->main;
    html->text_bytes = html->rows_left_out = 0;
    if (html->section.length) {
        lines_add(&html->sections, "%s", html->title);
        fprintf(html->out, "<section id=\"s%zu\"><h2>", html->sections.count);
        html_printable(html->out, html->title);
        fputs("</h2>\n", html->out);
        fwrite(html->section.bytes, 1, html->section.length, html->out);
        fputs("</section>\n", html->out);
    }
    free(html->section.bytes);
    free(html->title);
}
