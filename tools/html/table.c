#include "html/table.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 160 };

static void write_head(FILE *out, const struct table *table)
{
    fputs("<div class=\"sheet\"><table>\n<thead><tr><th>", out);
    html_printable(out, table->title);
    for (size_t i = 0; i < table->column_count; i++) {
        if (!table->columns[i].width)
            continue;
        fputs("<th>", out);
        html_printable(out, table->columns[i].heading);
    }
    fputs("\n<tbody>\n", out);
}

static void write_cell(FILE *out, const char *figure, double bar)
{
    enum standing standing = standing_of_figure(figure);
    fputs("<td", out);
    if (standing != MEASURED)
        fprintf(out, " class=\"%s\"", standing_class(standing));
    if (bar > 0)
        fprintf(out, " style=\"--bar:%.1f%%\"", 100 * fmin(bar, 1));
    putc('>', out);
    html_printable(out, figure);
}

/* End tags that HTML lets go are left out, as they would be a third of a large page. */
static void write_row(struct html *html, const struct table *table, const struct table_row *row,
                      struct row_look look)
{
    fputs("<tr", html->out);
    if (look.name)
        fprintf(html->out, " class=\"%s\"", look.name);
    if (row->depth)
        fprintf(html->out, " style=\"--depth:%zu\"", row->depth);
    fputs("><th>", html->out);
    char *label = shortened(row->label, html->page.shows_all ? SIZE_MAX : LABEL_WIDTH);
    html_printable(html->out, label);
    free(label);
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].width)
            write_cell(html->out, i < row->cells.count ? row->cells.items[i] : "",
                       i == look.bar_column ? look.bar : 0);
    putc('\n', html->out);
}

void html_table_with(struct html *html, const struct table *table, const struct row_look *looks)
{
    if (!table->row_count)
        return;
    write_head(html->out, table);
    for (size_t i = 0; i < table->row_count && i < html->most_rows; i++)
        write_row(html, table, &table->rows[i], looks ? looks[i] : (struct row_look){0});
    fputs("</table></div>\n", html->out);
    if (table->row_count > html->most_rows)
        fprintf(html->out, "<p>%zu more rows are left out; --all shows them.</p>\n",
                table->row_count - html->most_rows);
}

void html_table(struct html *html, const struct table *table)
{
    html_table_with(html, table, NULL);
}
