#include "import/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/memory.h"

#define DELIMITERS ",;\t|"

enum { TITLE_LINE_LIMIT = 100, MARK_ROW_LIMIT = 10000, QUOTED_BYTES = 60, BOTH_MARKS = '?' };

static char *key_of(struct text name)
{
    char *key = allocate(name.length + 1, 1), *end = key;
    for (size_t i = 0; i < name.length; i++) {
        char letter = name.bytes[i];
        if (letter >= 'A' && letter <= 'Z')
            *end++ = (char)(letter - 'A' + 'a');
        else if ((letter >= 'a' && letter <= 'z') || strchr("0123456789[]", letter))
            *end++ = letter;
    }
    return key;
}

char *table_key(const char *name)
{
    return key_of(text_of(name));
}

bool table_is_among(const char *name, const char *names)
{
    char *key = table_key(name);
    bool is_found = false;
    for (struct text rest = text_of(names); rest.length && !is_found;) {
        char *other = key_of(text_split(&rest, '|'));
        is_found = strcmp(key, other) == 0;
        free(other);
    }
    free(key);
    return is_found;
}

char *message_at(const char *path, uint64_t line, const char *text)
{
    char *raw = line ? string_format("%s:%" PRIu64 ": %s", path, line, text)
                     : string_format("%s: %s", path, text);
    char *message = text_printable(text_of(raw));
    free(raw);
    return message;
}

bool table_fail(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    if (!table->error)
        table->error = message_at(table->path, table->line, text);
    free(text);
    return false;
}

bool table_fail_cell(struct table *table, size_t column, const char *complaint)
{
    struct text cell = text_start(text_of(table_cell(table, column)), QUOTED_BYTES);
    return table_fail(table, "'%.*s' in the column %s %s", (int)cell.length, cell.bytes,
                      table_title(table, column), complaint);
}

static bool next_line(struct table *table)
{
    if (table_file_next(&table->file))
        return true;
    if (!table->file.problem)
        return false;
    table->line = table->file.line_number;
    return table_fail(table, "%s", table->file.problem);
}

/* Spreadsheets pad rows with empty cells. */
static size_t filled_count(const struct cells *cells)
{
    size_t count = cells->count;
    while (count && !*cells_at(cells, count - 1))
        count--;
    return count;
}

static bool has_landmarks(const struct table *table)
{
    int count = 0;
    for (size_t i = 0; table->header.is_whole && i < table->header.count && count < 2; i++)
        count += table_is_among(table_title(table, i), table->landmarks);
    return count == 2;
}

static bool find_header(struct table *table)
{
    bool has_text = false;
    while (table->file.line_number < TITLE_LINE_LIMIT && next_line(table)) {
        for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
            table->delimiter = *delimiter;
            const char *lack = cells_start(&table->header, *delimiter);
            if (lack)
                return table_fail(table, "%s", lack);
            cells_feed(&table->header, table->file.line, table->file.length);
            if (has_landmarks(table))
                return true;
        }
        for (size_t i = 0; i < table->file.length; i++)
            has_text |= !strchr(DELIMITERS " \"\n", table->file.line[i]);
    }
    table->is_empty = !has_text && !table->error;
    if (table->is_empty)
        return table_fail(table, "the file is empty");
    return table_fail(table,
                      "no line at its start is a header that pmtap knows, with columns such "
                      "as Kernel_Name and Start_Timestamp, or Op Name and Task Duration(us)");
}

static void index_columns(struct table *table)
{
    table->column_count = filled_count(&table->header);
    for (size_t i = 0; i < table->column_count; i++) {
        char *key = table_key(table_title(table, i));
        uint32_t number = *key ? names_add(&table->keys, text_of(key)) : 0;
        uint32_t earlier = map_get(&table->columns_by_key, number);
        if (earlier)
            table_fail(table, "duplicate columns: %u and %zu are both %s", earlier, i + 1,
                       table_title(table, i));
        else if (number)
            map_set(&table->columns_by_key, number, (uint32_t)i + 1);
        free(key);
    }
}

bool table_open(struct table *table, const char *path, const char *landmarks)
{
    *table = (struct table){.path = path, .landmarks = landmarks};
    if (!table_file_open(&table->file, path))
        return table_fail(table, "%s", table->file.problem);
    if (!find_header(table))
        return false;
    table->line = table->file.line_number;
    cells_start(&table->row, table->delimiter);
    index_columns(table);
    return !table->error;
}

static bool read_row(struct table *table)
{
    if (table->error || !next_line(table))
        return false;
    table->line = table->file.line_number;
    do
        cells_feed(&table->row, table->file.line, table->file.length);
    while (!table->row.is_whole && next_line(table));
    return table->row.is_whole ||
           table_fail(table, "the file ends inside a quoted cell: it is truncated, or a quote is "
                             "not closed");
}

/* As where files were put end to end. */
static bool repeats_header(const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table_cell(table, i), table_title(table, i)) != 0)
            return false;
    return true;
}

bool table_next(struct table *table)
{
    do
        if (!read_row(table))
            return false;
    while (!filled_count(&table->row) || repeats_header(table));
    size_t count = table->row.count;
    if (count >= table->column_count && filled_count(&table->row) <= table->column_count)
        return true;
    return table_fail(table, "the row has %zu cells and the header %zu: %s", count,
                      table->column_count,
                      count > table->column_count ? "a cell with a delimiter in it needs quotes"
                                                  : "it is truncated, or is not data");
}

char *table_close(struct table *table)
{
    char *error = table->error;
    table_file_close(&table->file);
    cells_free(&table->header);
    cells_free(&table->row);
    free(table->column_marks);
    names_free(&table->keys);
    map_free(&table->columns_by_key);
    *table = (struct table){0};
    return error;
}

size_t table_find(const struct table *table, const char *names)
{
    uint32_t number = 0;
    for (struct text rest = text_of(names); rest.length && !number;) {
        char *key = key_of(text_split(&rest, '|'));
        number = names_find(&table->keys, text_of(key));
        free(key);
    }
    return number ? map_get(&table->columns_by_key, number) - 1 : TABLE_NO_COLUMN;
}

size_t table_require(struct table *table, const char *names, const char *meaning)
{
    size_t column = table_find(table, names);
    if (column != TABLE_NO_COLUMN)
        return column;
    char *choices = NULL;
    for (struct text rest = text_of(names); rest.length;) {
        struct text name = text_split(&rest, '|');
        string_append(&choices, "%s%.*s", choices ? " or " : "", (int)name.length, name.bytes);
    }
    table_fail(table, "the %s column is missing: %s", meaning, choices);
    free(choices);
    return column;
}

const char *table_title(const struct table *table, size_t column)
{
    return cells_at(&table->header, column);
}

const char *table_cell(const struct table *table, size_t column)
{
    return cells_at(&table->row, column);
}

static void vote(char *verdict, char mark)
{
    if (!*verdict)
        *verdict = mark;
    else if (mark && mark != *verdict)
        *verdict = BOTH_MARKS;
}

/* Learns from the numbers that can be read in one way only. */
static void search_for_marks(struct table *table)
{
    struct table again;
    table->column_marks = allocate(table->column_count, 1);
    table_open(&again, table->path, table->landmarks);
    for (int row = 0; row < MARK_ROW_LIMIT && table_next(&again); row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            struct number number;
            number_parse(table_cell(&again, i), 0, &number);
            vote(&table->column_marks[i], number.mark);
            vote(&table->file_mark, number.mark);
            table->has_thousands |= number.has_thousands;
        }
    }
    free(table_close(&again));
}

/* Or 0. A spreadsheet leaves the points in a column that it takes for text, so each may differ. */
static char mark_of(struct table *table, size_t column)
{
    if (!table->column_marks)
        search_for_marks(table);
    char mark = table->column_marks[column];
    if (!mark)
        mark = table->file_mark;
    if (!mark && table->delimiter == ',' && !strchr(table_cell(table, column), ','))
        mark = '.';
    if (mark == BOTH_MARKS && table->has_thousands)
        return 0;
    if (mark == BOTH_MARKS)
        mark = strchr(table_cell(table, column), ',') ? ',' : '.';
    return mark;
}

bool table_number(struct table *table, size_t column, struct number *number)
{
    const char *cell = table_cell(table, column);
    enum number_result result = number_parse(cell, 0, number);
    if (result == NUMBER_AMBIGUOUS)
        result = number_parse(cell, mark_of(table, column), number);
    if (result == NUMBER_AMBIGUOUS)
        return table_fail_cell(table, column,
                               "may have a decimal mark or a thousands separator; "
                               "save the file without thousands separators, and "
                               "with commas between its cells");
    if (result == NUMBER_MALFORMED)
        return table_fail_cell(table, column, *cell == '-' ? "is negative" : "is not a number");
    return result == NUMBER_READ;
}

bool table_integer(struct table *table, size_t column, int shift, uint64_t *value)
{
    struct number number;
    return table_number(table, column, &number) && (number_integer(&number, shift, value) ||
                                                    table_fail_cell(table, column, "is too large"));
}

bool table_timestamp(struct table *table, size_t column, int shift, uint64_t *ns)
{
    struct number number;
    if (table_number(table, column, &number) && number_is_rounded(&number))
        return table_fail_cell(table, column,
                               "is a rounded timestamp, as a spreadsheet saves one; "
                               "import the profiler's own file");
    return table_integer(table, column, shift, ns);
}
