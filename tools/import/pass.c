#include "import/pass.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader/memory.h"

static const char landmarks[] =
    "Kernel_Name|Dispatch_ID|GPU_ID|Start_Timestamp|End_Timestamp|BeginNs|EndNs|Counter_Name|"
    "Counter_Value|Op Name|OP Type|Task Type|Accelerator Core|Task Start Time(us)|Start Time(us)|"
    "Task Duration(us)|Duration(us)|Task ID|Stream ID|Core Type";

static bool open_file(struct pass *pass, const char *path)
{
    static const struct format *const formats[] = {&rocprof_long, &rocprof_wide, &ascend_summary,
                                                   NULL};
    free(pass->layout.counters);
    pass->layout = (struct layout){0};
    if (!table_open(&pass->table, path, landmarks))
        return false;
    for (size_t i = 0; !pass->format && formats[i]; i++)
        if (formats[i]->recognises(&pass->table))
            pass->format = formats[i];
    if (!pass->format)
        return table_fail(&pass->table, "these are not the columns of rocprof's counters, nor of "
                                        "Ascend's op_summary or kernel_details");
    pass->format->read_header(pass);
    return !pass->table.error;
}

static bool next_row(struct pass *pass)
{
    if (pass->holds_row)
        return true;
    while (!pass->next_path || !table_next(&pass->table)) {
        if (pass->table.error || pass->next_path == pass->paths.count)
            return false;
        table_close(&pass->table);
        if (!open_file(pass, pass->paths.items[pass->next_path++]))
            return false;
    }
    return true;
}

bool pass_next(struct pass *pass)
{
    struct dispatch *dispatch = &pass->dispatch;
    if (pass->table.error || !next_row(pass))
        return false;
    pass->holds_row = false;
    for (size_t i = 0; i < dispatch->value_count; i++)
        dispatch->values[i] = NAN;
    uint64_t line = pass->table.line;
    pass->format->read_dispatch(pass);
    if (!dispatch->is_timed && !pass->first_untimed)
        pass->first_untimed = message_at(pass->table.path, line, "a kernel has no time");
    if (pass->table.file.lacks_line_end && !pass->unended_row)
        pass->unended_row =
            message_at(pass->table.path, pass->table.line,
                       "the last row has no line end, so its last cell may be cut short");
    return !pass->table.error;
}

char *pass_rewind(struct pass *pass)
{
    pass->next_path = 0;
    pass->holds_row = false;
    map_free(&pass->seen);
    return table_close(&pass->table);
}

void pass_free(struct pass *pass)
{
    free(pass_rewind(pass));
    for (size_t i = 0; i < pass->counter_keys.count; i++)
        free(pass->counters[i].name);
    free(pass->counters);
    names_free(&pass->counter_keys);
    lines_free(&pass->paths);
    free(pass->layout.counters);
    free(pass->dispatch.values);
    free(pass->rounded_value);
    free(pass->first_untimed);
    free(pass->unended_row);
}

uint32_t pass_find_counter(const struct pass *pass, const char *name)
{
    char *key = table_key(name);
    uint32_t counter = names_find(&pass->counter_keys, text_of(key));
    free(key);
    for (uint32_t i = 0; !counter && i < pass->counter_keys.count; i++)
        if (strcmp(pass->counters[i].name, name) == 0) /* it was renamed */
            counter = i + 1;
    return counter && pass->counters[counter - 1].has_values ? counter : 0;
}

uint32_t pass_add_counter(struct pass *pass, const char *name, const char *unit, bool is_level)
{
    char *key = table_key(name);
    uint32_t counter = names_add(&pass->counter_keys, text_of(key));
    free(key);
    size_t count = pass->dispatch.value_count;
    if (counter > count) {
        *APPEND(pass->counters, count) = (struct pass_counter){
            .name = string_format("%s", name), .unit = unit, .is_level = is_level};
        *APPEND(pass->dispatch.values, pass->dispatch.value_count) = NAN;
    }
    return counter;
}

void pass_rename_counter(struct pass *pass, uint32_t counter, const char *name)
{
    free(pass->counters[counter - 1].name);
    pass->counters[counter - 1].name = string_format("%s", name);
}

double *pass_value(struct pass *pass, uint32_t counter)
{
    return &pass->dispatch.values[counter - 1];
}

void pass_read_value(struct pass *pass, const struct counter_column *column, double *value)
{
    struct table *table = &pass->table;
    const char *cell = table_cell(table, column->column);
    struct number number;
    *value = NAN;
    if (column->may_be_text && (*cell < '0' || *cell > '9'))
        return;
    if (table_number(table, column->only_with, &number) && !number.digit_count)
        return;
    if (!table_number(table, column->column, &number))
        return;
    if (number_is_rounded(&number) && !pass->rounded_value) {
        char *text = string_format("%s has been rounded to %s, and so may other values have",
                                   pass->counters[column->counter - 1].name, cell);
        pass->rounded_value = message_at(table->path, table->line, text);
        free(text);
    }
    *value = number_real(&number, column->shift);
    pass->counters[column->counter - 1].has_values = true;
}

uint64_t pass_read_id(struct pass *pass, size_t column, uint64_t limit)
{
    const char *cell = table_cell(&pass->table, column), *space = strchr(cell, ' ');
    struct number number;
    uint64_t id = PASS_NO_NUMBER;
    if (space && (*cell < '0' || *cell > '9') && number_parse(space + 1, 0, &number) == NUMBER_READ)
        number_integer(&number, 0, &id);
    else
        table_integer(&pass->table, column, 0, &id);
    if (id != PASS_NO_NUMBER && id > limit)
        table_fail_cell(&pass->table, column, "is too large");
    return id;
}
