#include "report/table.h"

#include "reader/memory.h"
#include "reader/ticks.h"

#include <stdlib.h>
#include <string.h>

enum { GAP = 2, INDENT = 2 };

void table_add_column(struct table *table, const char *heading, bool is_spare)
{
    *APPEND(table->columns, table->column_count) =
        (struct table_column){.heading = string_format("%s", heading), .is_spare = is_spare};
}

void table_add_row(struct table *table, struct text label, size_t depth)
{
    *APPEND(table->rows, table->row_count) = (struct table_row){
        .label = text_printable(label.length ? label : text_of("''")), .depth = depth};
}

void table_add_printable_row(struct table *table, const char *label)
{
    APPEND(table->rows, table->row_count)->label = string_format("%s", *label ? label : "''");
}

void table_mark_summary(struct table *table)
{
    table->rows[table->row_count - 1].is_summary = true;
}

void table_add_cell(struct table *table, const char *figure)
{
    struct lines *cells = &table->rows[table->row_count - 1].cells;
    struct table_column *column = &table->columns[cells->count];
    lines_add(cells, "%s", figure);
    column->width = larger(column->width, width_of(text_of(figure)));
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* With its gap; 0 for a column that is left out. */
static size_t room_for(const struct table_column *column)
{
    return column->width ? GAP + column->width : 0;
}

static size_t room_for_figures(const struct table *table, size_t end, bool with_spares)
{
    size_t room = 0;
    for (size_t i = 0; i < end; i++)
        room += with_spares || !table->columns[i].is_spare ? room_for(&table->columns[i]) : 0;
    return room;
}

/* Sets the columns' widths, and returns that of the labels. */
static size_t lay_out(struct table *table, const struct page *page)
{
    for (size_t i = 0; i < table->column_count; i++) {
        struct table_column *column = &table->columns[i];
        size_t heading = smaller(width_of(text_of(column->heading)), page->width / 2);
        column->width = column->width ? larger(column->width, heading) : 0;
    }
    size_t labels = strlen(table->title);
    for (size_t i = 0; i < table->row_count; i++)
        labels =
            larger(labels, INDENT * table->rows[i].depth + width_of(text_of(table->rows[i].label)));
    size_t essential = room_for_figures(table, table->column_count, false);
    size_t least_room = larger(page->width * 2 / 5, table->label_room);
    labels = smaller(labels, larger(capped_difference(page->width, essential), least_room));

    if (!table->second_part || page->is_brief ||
        (labels + essential <= page->width && !page->shows_all) ||
        labels + room_for_figures(table, table->column_count, true) <= page->width)
        table->second_part = table->column_count;
    for (size_t i = table->second_part; !page->shows_all && i-- > 0;)
        if (table->columns[i].is_spare &&
            labels + room_for_figures(table, table->second_part, true) > page->width)
            table->columns[i].width = 0;
    return labels;
}

static void append_padded(char **line, const char *string, size_t width, bool is_left)
{
    char *brief = shortened(string, width);
    int padding = (int)capped_difference(width, width_of(text_of(brief)));
    string_append(line, "%*s%s%*s", is_left ? 0 : GAP + padding, "", brief, is_left ? padding : 0,
                  "");
    free(brief);
}

/* Where indentation would crowd out the name, a number gives the depth. A name that must be shown
 * whole starts on lines of its own. */
static char *start_line(const struct table_row *row, size_t width, const struct page *page)
{
    size_t indent = INDENT * row->depth;
    bool is_too_deep = indent > width / 2 && indent + width_of(text_of(row->label)) > width;
    char *line = is_too_deep ? string_format("%*s[%zu] ", (int)(width / 3), "", row->depth)
                             : string_format("%*s", (int)indent, "");
    size_t margin = strlen(line), room = capped_difference(width, margin);
    struct text rest = text_of(row->label);
    while (page->shows_all && width_of(rest) > room) {
        struct text part = start_within(rest, page->width - margin);
        fprintf(page->out, "%s%.*s\n", line, (int)part.length, part.bytes);
        rest = (struct text){rest.bytes + part.length, rest.length - part.length};
        memset(line, ' ', margin);
    }
    append_padded(&line, rest.bytes, room, true);
    return line;
}

static void write_line(const struct table *table, const struct table_row *row, size_t labels,
                       size_t first, size_t end, const struct page *page)
{
    char *line = start_line(row, labels, page);
    for (size_t i = first; i < end && i < row->cells.count; i++)
        if (table->columns[i].width)
            append_padded(&line, row->cells.items[i], table->columns[i].width, false);
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    fprintf(page->out, "%.*s\n", (int)length, line);
    free(line);
}

/* The end of the columns from `first` on that fit beside the labels: always at least one. */
static size_t panel_end(const struct table *table, size_t first, size_t room)
{
    size_t end = first;
    for (size_t used = 0; end < table->column_count; end++) {
        size_t more = room_for(&table->columns[end]);
        bool is_at_second_part = !first && end >= table->second_part;
        if (used && more && (used + more > room || is_at_second_part))
            break;
        used += more;
    }
    return end;
}

static void write_table(struct table *table, const struct page *page)
{
    size_t labels = lay_out(table, page), first = 0;
    struct table_row headings = {.label = shortened(table->title, labels)};
    for (size_t i = 0; i < table->column_count; i++)
        lines_add(&headings.cells, "%s", table->columns[i].heading);
    do {
        size_t end = panel_end(table, first, page->width - labels);
        if (first)
            putc('\n', page->out);
        write_line(table, &headings, labels, first, end, page);
        for (size_t i = 0; i < table->row_count; i++) {
            /* A row without any cell is there to show where the next ones belong. */
            size_t cells = table->rows[i].cells.count;
            if (!cells || cells > first)
                write_line(table, &table->rows[i], labels, first, end, page);
        }
        first = end;
    } while (first < table->column_count && !page->is_brief);
    free(headings.label);
    lines_free(&headings.cells);
}

void table_finish(struct table *table, const struct page *page)
{
    if (table->row_count && page->form)
        page->form->take_table(page->form_state, table);
    else if (table->row_count)
        write_table(table, page);
    table_free(table);
}

void table_free(struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        free(table->columns[i].heading);
    for (size_t i = 0; i < table->row_count; i++) {
        free(table->rows[i].label);
        lines_free(&table->rows[i].cells);
    }
    free(table->columns);
    free(table->rows);
    *table = (struct table){0};
}
