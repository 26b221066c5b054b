#include "html/table.h"

#include <math.h>
#include <stdlib.h>

enum { LABEL_WIDTH = 160, UNBROKEN_WIDTH = 48, USUAL_COLUMNS = 64 };

struct sheet {
    struct html *html;
    const struct table *table;
    size_t end;              /* of the columns that are shown */
    size_t columns_left_out; /* after that */
};

static void choose_columns(struct sheet *sheet)
{
    for (size_t i = 0, shown = 0; i < sheet->table->column_count; i++) {
        if (!sheet->table->columns[i].width)
            continue;
        if (shown++ < USUAL_COLUMNS || sheet->html->page.shows_all)
            sheet->end = i + 1;
        else
            sheet->columns_left_out++;
    }
}

static void write_label(const struct html *html, const char *printable)
{
    char *brief = html->page.shows_all ? NULL : html_shortened(printable, LABEL_WIDTH);
    html_printable(html->out, brief ? brief : printable);
    free(brief);
}

static void write_head(const struct sheet *sheet)
{
    FILE *out = sheet->html->out;
    fputs("<div class=\"sheet\"><table>\n<thead><tr><th>", out);
    write_label(sheet->html, sheet->table->title);
    for (size_t i = 0; i < sheet->end; i++) {
        if (!sheet->table->columns[i].width)
            continue;
        fputs("<th>", out);
        write_label(sheet->html, sheet->table->columns[i].heading);
    }
    fputs("<tbody>", out);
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

/* The first column of percentages gets a bar. */
static struct row_look usual_look(const struct table *table, const struct table_row *row)
{
    struct row_look look = {0};
    while (look.bar_column < row->cells.count && *table->columns[look.bar_column].heading != '%')
        look.bar_column++;
    if (look.bar_column < row->cells.count) {
        const char *figure = row->cells.items[look.bar_column];
        look.bar = strtod(figure + (*figure == '~'), NULL) / 100;
    }
    return look;
}

/* End tags that HTML lets go are left out, as they would be a third of a large page. */
static void write_row(const struct sheet *sheet, const struct table_row *row, struct row_look look)
{
    FILE *out = sheet->html->out;
    fputs("<tr", out);
    if (row->is_summary || look.name)
        fprintf(out, " class=\"%s\"", row->is_summary ? "rest" : look.name);
    if (row->depth)
        fprintf(out, " style=\"--depth:%zu\"", row->depth);
    fputs(width_of(text_of(row->label)) > UNBROKEN_WIDTH ? "\n><th class=\"long\">" : "\n><th>",
          out);
    write_label(sheet->html, row->label);
    for (size_t i = 0; i < sheet->end; i++)
        if (sheet->table->columns[i].width)
            write_cell(out, i < row->cells.count ? row->cells.items[i] : "",
                       i == look.bar_column ? look.bar : 0);
}

void html_table_with(struct html *html, const struct table *table, const struct row_look *looks)
{
    if (!table->row_count || !html_has_room(html)) {
        html->rows_left_out += table->row_count;
        return;
    }
    struct sheet sheet = {.html = html, .table = table};
    choose_columns(&sheet);
    size_t shown = 0, earlier_bytes = html->text_bytes;
    long start = ftell(html->out);
    write_head(&sheet);
    for (; shown < table->row_count && shown < html->most_rows && html_has_room(html); shown++) {
        const struct table_row *row = &table->rows[shown];
        write_row(&sheet, row, looks ? looks[shown] : usual_look(table, row));
        html->text_bytes = earlier_bytes + (size_t)(ftell(html->out) - start);
    }
    fputs("</table></div>\n", html->out);
    html->rows_left_out += table->row_count - shown;
    if (sheet.columns_left_out)
        fprintf(html->out,
                "<p class=\"notes\">%zu more columns are left out; --all shows them.</p>\n",
                sheet.columns_left_out);
}

void html_table(struct html *html, const struct table *table)
{
    html_table_with(html, table, NULL);
}
