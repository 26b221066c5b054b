/* rocprof's counters: a column for each (rocprof, rocprofv2, Omniperf), or a row (rocprofv3).
 *
 * Hardware counters are sums, and TCC_HIT[0] and its like add up to TCC_HIT_sum unless the file has
 * that column. Of rocprof's derived metrics, the sizes and the numbers of waves and operations are
 * sums, and the others means. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/pass.h"
#include "reader/memory.h"

#define BEGIN_NAMES "Start_Timestamp|BeginNs"
#define END_NAMES "End_Timestamp|EndNs"

static const char blocks[] = "SQ|SQC|SPI|TA|TD|TCP|TCC|TCA|CPC|CPF|GRBM|GDS|GL1C|GL2C";

/* The columns that describe a dispatch. Omniperf repeats some for each pass, as Wave_Size_1. */
static const char descriptions[] =
    "Dispatch_ID|Index|Kernel_Name|Kernel_ID|GPU_ID|Agent_Id|Node|Queue_ID|queue-index|Stream_Id|"
    "PID|TID|Process_Id|Thread_Id|Correlation_ID|XCC_Index|Grid_Size|Workgroup_Size|Wave_Size|"
    "LDS_Per_Workgroup|LDS_Block_Size|Scratch_Per_Workitem|Scratch_Size|Arch_VGPR|Accum_VGPR|SGPR|"
    "VGPR|VGPR_Count|Accum_VGPR_Count|SGPR_Count|Grid_Size_X|Grid_Size_Y|Grid_Size_Z|"
    "Workgroup_Size_X|Workgroup_Size_Y|Workgroup_Size_Z|Kind|grd|wgr|lds|scr|fbar|sig|obj|key|"
    "Unnamed|DispatchNs|CompleteNs|DurationNs|" BEGIN_NAMES "|" END_NAMES "||";

/* Of rocprof's own derived metrics, those that add up. The rest are ratios or means. */
static const char derived_sums[] = "FETCH_SIZE|WRITE_SIZE|Wavefronts|MemWrites32B|TOTAL_16_OPS|"
                                   "TOTAL_32_OPS|TOTAL_64_OPS";

static bool is_of_block(const char *title)
{
    size_t length = strcspn(title, "_ -");
    char *block = string_format("%.*s", (int)length, title);
    bool is_known = title[length] && table_is_among(block, blocks);
    free(block);
    return is_known;
}

/* As rocprof spells it, whatever has happened to the header. The caller frees it. */
static char *respell(const char *title)
{
    char *name = string_format("%s", title);
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
        else if (*letter == ' ' || *letter == '-')
            *letter = '_';
    char *suffix = strrchr(name, '_');
    if (suffix && table_is_among(suffix, "sum|avr|min|max"))
        for (char *letter = suffix + 1; *letter; letter++)
            *letter |= 'a' - 'A';
    return name;
}

static uint32_t add_counter(struct pass *pass, const char *title)
{
    if (!is_of_block(title))
        return pass_add_counter(pass, title, NULL, !table_is_among(title, derived_sums));
    char *name = respell(title);
    uint32_t counter = pass_add_counter(pass, name, NULL, false);
    free(name);
    return counter;
}

static bool describes_dispatch(const char *title)
{
    char *key = table_key(title), *end = key + strlen(key);
    while (end > key && end[-1] >= '0' && end[-1] <= '9')
        *--end = '\0';
    bool is_description = table_is_among(key, descriptions);
    free(key);
    return is_description;
}

static void find_common_columns(struct pass *pass)
{
    struct table *table = &pass->table;
    struct layout *layout = &pass->layout;
    layout->name = table_require(table, "Kernel_Name", "kernel name");
    layout->id = table_find(table, "Dispatch_ID|Index");
    layout->device = table_find(table, "GPU_ID|Agent_Id");
    layout->queue = table_find(table, "Queue_ID");
    layout->pid = table_find(table, "PID|Process_Id");
    layout->begin = table_find(table, BEGIN_NAMES);
    layout->end = table_find(table, END_NAMES);
    if (!pass->may_lack_times) {
        table_require(table, BEGIN_NAMES, "start timestamp");
        table_require(table, END_NAMES, "end timestamp");
    }
}

/* Without what the code object's symbol adds to it. */
static struct text kernel_name(const char *cell)
{
    static const char *const suffixes[] = {" [clone .kd]", " (.kd)", ".kd"};
    struct text name = text_of(cell);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (name.length > length && strcmp(cell + name.length - length, suffixes[i]) == 0)
            return (struct text){cell, name.length - length};
    }
    return name;
}

static void read_description(struct pass *pass)
{
    struct table *table = &pass->table;
    const struct layout *layout = &pass->layout;
    struct dispatch *dispatch = &pass->dispatch;
    const char *name = table_cell(table, layout->name);
    if (!*name)
        table_fail(table, "the row names no kernel; remove it if it has totals or units");
    dispatch->name = names_add(pass->kernel_names, kernel_name(name));
    dispatch->category = PMTAP_WORK_KERNEL;
    dispatch->id = pass_read_id(pass, layout->id, INT64_MAX);
    dispatch->queue = pass_read_id(pass, layout->queue, INT64_MAX);
    dispatch->device = (uint32_t)pass_read_id(pass, layout->device, INT32_MAX);
    dispatch->pid = (uint32_t)pass_read_id(pass, layout->pid, INT32_MAX);
    bool has_begin = table_timestamp(table, layout->begin, 0, &dispatch->begin_ns);
    bool has_end = table_timestamp(table, layout->end, 0, &dispatch->end_ns);
    dispatch->is_timed = has_begin && has_end && dispatch->begin_ns;
    if (dispatch->is_timed && dispatch->end_ns < dispatch->begin_ns)
        table_fail_cell(table, layout->end, "is before the start: the row is truncated or damaged");
}

static bool is_wide(const struct table *table)
{
    return table_find(table, "Kernel_Name|Dispatch_ID|" BEGIN_NAMES) != TABLE_NO_COLUMN;
}

static int by_counter(const void *a, const void *b)
{
    return ORDER(((const struct counter_column *)a)->counter,
                 ((const struct counter_column *)b)->counter);
}

/* TCC_HIT[0] and its like make up TCC_HIT_sum, unless the file has that already. */
static void read_wide_header(struct pass *pass)
{
    struct layout *layout = &pass->layout;
    find_common_columns(pass);
    for (size_t i = 0; i < pass->table.column_count; i++) {
        const char *title = table_title(&pass->table, i), *bracket = strchr(title, '[');
        char *sum = bracket ? string_format("%.*s_sum", (int)(bracket - title), title) : NULL;
        if (sum ? table_find(&pass->table, sum) == TABLE_NO_COLUMN : !describes_dispatch(title))
            *APPEND(layout->counters, layout->counter_count) = (struct counter_column){
                .column = i,
                .counter = add_counter(pass, sum ? sum : title),
                .may_be_text = !is_of_block(title),
                .only_with = TABLE_NO_COLUMN,
            };
        free(sum);
    }
    array_sort(layout->counters, layout->counter_count, sizeof *layout->counters, by_counter);
}

static void read_wide(struct pass *pass)
{
    read_description(pass);
    for (size_t i = 0; i < pass->layout.counter_count; i++) {
        const struct counter_column *column = &pass->layout.counters[i];
        double part, *sum = pass_value(pass, column->counter);
        pass_read_value(pass, column, &part);
        *sum = i && column[-1].counter == column->counter ? *sum + part : part;
    }
}

static bool is_long(const struct table *table)
{
    return table_find(table, "Counter_Name|Counter_Value") != TABLE_NO_COLUMN;
}

static void read_long_header(struct pass *pass)
{
    find_common_columns(pass);
    pass->layout.id = table_require(&pass->table, "Dispatch_Id", "dispatch");
    pass->layout.counter_name = table_require(&pass->table, "Counter_Name", "counter name");
    pass->layout.counter_value = table_require(&pass->table, "Counter_Value", "counter value");
}

static void read_long_value(struct pass *pass)
{
    const char *name = table_cell(&pass->table, pass->layout.counter_name);
    if (number_is_missing(name)) {
        table_fail(&pass->table, "the counter has no name");
        return;
    }
    struct counter_column column = {
        .column = pass->layout.counter_value,
        .counter = add_counter(pass, name),
        .only_with = TABLE_NO_COLUMN,
    };
    double *value = pass_value(pass, column.counter);
    if (!isnan(*value))
        table_fail_cell(&pass->table, pass->layout.counter_name, "comes twice for one dispatch");
    pass_read_value(pass, &column, value);
}

static void read_long(struct pass *pass)
{
    const struct dispatch *dispatch = &pass->dispatch;
    read_description(pass);
    uint64_t key = map_pair(dispatch->pid, 0) ^ dispatch->id;
    if (dispatch->id == PASS_NO_NUMBER)
        table_fail(&pass->table, "the dispatch has no id");
    else if (map_get(&pass->seen, key))
        table_fail(&pass->table,
                   "the rows of dispatch %" PRIu64 " are apart; sort the file by Dispatch_Id",
                   dispatch->id);
    map_set(&pass->seen, key, 1);
    do {
        read_long_value(pass);
        pass->holds_row = table_next(&pass->table);
    } while (pass->holds_row && pass_read_id(pass, pass->layout.id, INT64_MAX) == dispatch->id &&
             (uint32_t)pass_read_id(pass, pass->layout.pid, INT32_MAX) == dispatch->pid);
}

/* SQ_ACCUM_PREV_HIRES adds up the level counter that was programmed before it. Columns may have
 * been moved, so it is named after that one only where there is no other. */
static void name_accumulator(struct pass *pass)
{
    uint32_t accumulator = pass_find_counter(pass, "SQ_ACCUM_PREV_HIRES");
    const char *level = NULL;
    size_t level_count = 0;
    for (size_t i = 0; i < pass->counter_keys.count; i++) {
        const char *name = pass->counters[i].name;
        if (strncmp(name, "SQ_", 3) == 0 && strstr(name, "_LEVEL")) {
            level = name;
            level_count++;
        }
    }
    if (!accumulator || level_count != 1)
        return;
    char *name = string_format("%s_ACCUM", level);
    pass_rename_counter(pass, accumulator, name);
    free(name);
}

const struct format rocprof_wide = {
    .backend = "amd",
    .name = "rocprof counters",
    .device_noun = "gpu",
    .queue_noun = "queue",
    .clock = SOURCE_BOOT_CLOCK,
    .recognises = is_wide,
    .read_header = read_wide_header,
    .read_dispatch = read_wide,
    .name_counters = name_accumulator,
};

const struct format rocprof_long = {
    .backend = "amd",
    .name = "rocprofv3 counter collection",
    .device_noun = "gpu",
    .queue_noun = "queue",
    .clock = SOURCE_BOOT_CLOCK,
    .recognises = is_long,
    .read_header = read_long_header,
    .read_dispatch = read_long,
    .name_counters = name_accumulator,
};
