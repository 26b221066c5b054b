/* msprof's op_summary, and kernel_details, which is torch_npu's copy with other column names.
 *
 * A counter has its column's name, in lower case and without the unit. Times, cycles, operations,
 * hits and sizes are sums; ratios, rates and bandwidths are levels, which are absent for a core
 * that has no cycles in a task. Shapes, formats and waiting times are not imported. */
#include <stdlib.h>
#include <string.h>

#include "import/pass.h"
#include "reader/memory.h"

enum { US_TO_NS = 3, GB_TO_B = 9 };

/* What a counter is, by how its column's key ends. */
static const struct ending {
    const char *key, *unit;
    int shift;
    bool is_level;
} endings[] = {
    {"timeus", "ns", US_TO_NS, false},
    {"timems", "ns", 2 * US_TO_NS, false},
    {"cycles", NULL, 0, false},
    {"fops", NULL, 0, false},
    {"hit", NULL, 0, false},
    {"allocate", NULL, 0, false},
    {"kb", "KB", 0, false},
    {"ratio", NULL, 0, true},
    {"rate", NULL, 0, true},
    {"bound", NULL, 0, true},
    {"utilization", "%", 0, true},
    {"gbs", "B/s", GB_TO_B, true},
};

static const char task_times[] =
    "Task Start Time(us)|Start Time(us)|Task Wait Time(us)|Wait Time(us)";

static bool recognises(const struct table *table)
{
    return table_find(table, "Op Name|OP Type|Accelerator Core|Task ID") != TABLE_NO_COLUMN;
}

static const struct ending *ending_of(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t length = strlen(endings[i].key);
        if (strlen(key) > length && strcmp(key + strlen(key) - length, endings[i].key) == 0)
            return &endings[i];
    }
    return NULL;
}

/* "AIC MAC Time (us)" gives aic_mac_time. The caller frees it. */
static char *counter_name(const char *title)
{
    size_t length = 0;
    while (title[length] && title[length] != '(' && (unsigned char)title[length] < 0x80)
        length++;
    while (length && strchr(" _", title[length - 1]))
        length--;
    char *name = string_format("%.*s", (int)length, title);
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
        else if (*letter == ' ' || *letter == '-')
            *letter = '_';
    return name;
}

/* The file has zeros for the ratios of a core that the task did not use. */
static size_t cycles_column(const struct table *table, const char *name)
{
    if (strncmp(name, "aiv_", 4) == 0)
        return table_find(table, "aiv_total_cycles");
    return table_find(table, "aic_total_cycles|total_cycles");
}

static void add_column(struct pass *pass, size_t column)
{
    const char *title = table_title(&pass->table, column);
    char *key = table_key(title), *name = counter_name(title);
    const struct ending *ending = ending_of(key);
    if (ending && !table_is_among(title, task_times))
        *APPEND(pass->layout.counters, pass->layout.counter_count) = (struct counter_column){
            .column = column,
            .counter = pass_add_counter(pass, name, ending->unit, ending->is_level),
            .shift = ending->shift,
            .only_with = ending->is_level ? cycles_column(&pass->table, name) : TABLE_NO_COLUMN,
        };
    free(key);
    free(name);
}

static void read_header(struct pass *pass)
{
    struct table *table = &pass->table;
    struct layout *layout = &pass->layout;
    if (table_find(table, "Total Time(us)") != TABLE_NO_COLUMN)
        table_fail(table, "these are totals, as in op_statistic; import op_summary or "
                          "kernel_details, which have a row for each task");
    layout->begin = table_require(table, "Task Start Time(us)|Start Time(us)", "start timestamp");
    layout->duration = table_require(table, "Task Duration(us)|Duration(us)", "duration");
    layout->name = table_require(table, "Op Name|Name", "operator name");
    layout->type = table_find(table, "OP Type|Type");
    layout->core = table_require(table, "Task Type|Accelerator Core", "task type");
    layout->device = table_find(table, "Device_id");
    layout->queue = table_find(table, "Stream ID");
    layout->id = table_find(table, "Task ID");
    for (size_t i = 0; i < table->column_count; i++)
        add_column(pass, i);
}

/* The vendor's own totals are by type and core. At the lowest profiler level there is no type. */
static uint32_t name_kernel(struct pass *pass)
{
    const char *type = table_cell(&pass->table, pass->layout.type);
    const char *core = table_cell(&pass->table, pass->layout.core);
    const char *op_name = table_cell(&pass->table, pass->layout.name);
    bool is_by_type = !pass->options->by_operator && !number_is_missing(type);
    if (!is_by_type && !*op_name)
        table_fail(&pass->table, "the row names no operator; remove it if it has totals or units");
    if (!is_by_type || number_is_missing(core))
        return names_add(pass->kernel_names, text_of(is_by_type ? type : op_name));
    char *name = string_format("%s [%s]", type, core);
    uint32_t number = names_add(pass->kernel_names, text_of(name));
    free(name);
    return number;
}

static void read_task(struct pass *pass)
{
    struct table *table = &pass->table;
    const struct layout *layout = &pass->layout;
    struct dispatch *task = &pass->dispatch;
    uint64_t duration_ns = 0;
    bool has_begin = table_timestamp(table, layout->begin, US_TO_NS, &task->begin_ns);
    bool has_duration = table_integer(table, layout->duration, US_TO_NS, &duration_ns);
    task->is_timed = has_begin && has_duration && task->begin_ns;
    task->end_ns = task->begin_ns + duration_ns;
    if (task->is_timed && task->end_ns > INT64_MAX)
        table_fail_cell(table, layout->duration, "is too large");
    task->name = name_kernel(pass);
    bool is_collective = table_is_among(table_cell(table, layout->core), "HCCL|COMMUNICATION");
    task->category = is_collective ? PMTAP_WORK_COLLECTIVE : PMTAP_WORK_KERNEL;
    task->device = (uint32_t)pass_read_id(pass, layout->device, INT32_MAX);
    task->pid = (uint32_t)PASS_NO_NUMBER;
    task->queue = pass_read_id(pass, layout->queue, INT64_MAX);
    task->id = pass_read_id(pass, layout->id, INT64_MAX);
    for (size_t i = 0; i < layout->counter_count; i++)
        pass_read_value(pass, &layout->counters[i], pass_value(pass, layout->counters[i].counter));
}

const struct format ascend_summary = {
    .backend = "ascend",
    .name = "Ascend operator summary",
    .device_noun = "npu",
    .queue_noun = "stream",
    .clock = SOURCE_WALL_CLOCK,
    .recognises = recognises,
    .read_header = read_header,
    .read_dispatch = read_task,
};
