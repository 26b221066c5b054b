/* The first reading, which finds every error. */
#include "import/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "import/source_files.h"
#include "import/source_reader.h"
#include "reader/memory.h"

enum { DEVICE_LIMIT = 1024 };

static void free_pass(struct source_pass *pass)
{
    pass_free(&pass->pass);
    map_free(&pass->calls);
    free(pass->label);
    free(pass->metrics);
}

/* pmc_perf_3 for an Omniperf pass, and pmc_3 for rocprofv3's pmc_3/host/7_counter_collection.csv.
 */
static char *label_of(const char *directory, const char *path)
{
    const char *below = path + strlen(directory);
    below += strspn(below, "/");
    return string_format("%.*s", (int)strcspn(below, "/."), below);
}

static struct source_pass *add_pass(struct source_reader *reader)
{
    struct source_pass *added = APPEND(reader->passes, reader->pass_count);
    added->pass.options = reader->options;
    added->pass.kernel_names = &reader->kernel_names;
    return added;
}

/* A copy beside the slices would count their rows twice. */
static char *check_slices(struct source_reader *reader, const struct lines *files)
{
    static const char prefix[] = "op_summary_slice_";
    unsigned long expected = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *name = base_name(files->items[i]);
        bool is_slice = strncasecmp(name, prefix, strlen(prefix)) == 0;
        unsigned long number = is_slice ? strtoul(name + strlen(prefix), NULL, 10) : 0;
        if (files->count > 1 && (!is_slice || number < expected))
            return message_at(files->items[i], 0,
                              "it and the other op_summary files beside it are not slices of one "
                              "export; move the copies away, or name the files to import");
        if (number > expected)
            lines_add(&reader->warnings, "slice %lu of op_summary is missing", expected);
        expected = number + 1;
    }
    return NULL;
}

static char *list_passes(struct source_reader *reader, const char *path)
{
    struct lines files = {0};
    enum files_kind kind = source_files(path, &files, &reader->warnings);
    char *error = kind == FILES_SLICES && is_directory(path) ? check_slices(reader, &files) : NULL;
    for (size_t i = 0; i < files.count; i++) {
        struct source_pass *pass = kind == FILES_SLICES && i ? reader->passes : add_pass(reader);
        lines_add(&pass->pass.paths, "%s", files.items[i]);
        pass->is_joined = strcasecmp(base_name(files.items[i]), JOINED_PASSES) == 0;
        pass->pass.may_lack_times = kind == FILES_PASSES && i;
        if (kind == FILES_PASSES)
            pass->label = label_of(path, files.items[i]);
    }
    lines_free(&files);
    return kind == FILES_NONE ? message_at(path, 0, "no profiler's CSV is directly in it") : error;
}

bool source_takes(const struct source_reader *reader, const struct dispatch *dispatch)
{
    return dispatch->is_timed &&
           (!reader->options->has_dispatch || dispatch->id == reader->options->dispatch);
}

size_t source_device_index(const struct import_source *source, uint32_t number)
{
    size_t index = 0;
    while (index < source->device_count && source->devices[index].number != number)
        index++;
    return index;
}

static void extend(struct import_source *extent, struct pass *pass)
{
    const struct dispatch *dispatch = &pass->dispatch;
    uint32_t pid = dispatch->pid == (uint32_t)PASS_NO_NUMBER ? 0 : dispatch->pid;
    extent->has_several_pids |= pid && extent->pid && extent->pid != pid;
    if (pid)
        extent->pid = extent->has_several_pids ? 0 : pid;
    if (!extent->row_count++ || dispatch->begin_ns < extent->begin_ns)
        extent->begin_ns = dispatch->begin_ns;
    if (dispatch->end_ns > extent->end_ns)
        extent->end_ns = dispatch->end_ns;
    if (source_device_index(extent, dispatch->device) < extent->device_count)
        return;
    if (extent->device_count == DEVICE_LIMIT)
        table_fail(&pass->table, "there are more than %d devices", DEVICE_LIMIT);
    APPEND(extent->devices, extent->device_count)->number = dispatch->device;
}

/* Counts a pass's dispatches, and gives their times and devices to `extent`. */
static char *survey(struct source_reader *reader, struct source_pass *surveyed,
                    struct import_source *extent)
{
    struct pass *pass = &surveyed->pass;
    uint64_t first_begin_ns = 0;
    while (pass_next(pass)) {
        uint64_t key = kernel_key(&pass->dispatch);
        map_set(&surveyed->calls, key, map_get(&surveyed->calls, key) + 1);
        surveyed->count++;
        if (pass->dispatch.is_timed) {
            if (!surveyed->timed_count++)
                first_begin_ns = pass->dispatch.begin_ns;
            surveyed->has_two_starts |= pass->dispatch.begin_ns != first_begin_ns;
        }
        if (source_takes(reader, &pass->dispatch))
            extend(extent, pass);
    }
    bool is_empty_pass = pass->table.is_empty && reader->pass_count > 1;
    char *error = pass_rewind(pass);
    if (is_empty_pass) {
        free(error);
        return NULL;
    }
    if (!error && pass->format->name_counters)
        pass->format->name_counters(pass);
    return error;
}

static bool leads(const struct source_pass *pass, const struct source_pass *leader)
{
    return pass->timed_count > leader->timed_count && !(leader->is_joined && leader->timed_count);
}

/* Moves to the front the pass that gives the kernels: Omniperf's joined one, else the fullest. */
static char *survey_all(struct import_source *source)
{
    struct source_reader *reader = source->reader;
    struct import_source leading = {.reader = reader};
    char *error = NULL;
    for (size_t i = 0; !error && i < reader->pass_count; i++) {
        struct import_source extent = {.reader = reader};
        error = survey(reader, &reader->passes[i], &extent);
        if (i && !leads(&reader->passes[i], reader->passes)) {
            free(extent.devices);
            continue;
        }
        struct source_pass leader = reader->passes[i];
        memmove(reader->passes + 1, reader->passes, i * sizeof leader);
        reader->passes[0] = leader;
        free(leading.devices);
        leading = extent;
    }
    *source = leading;
    return error;
}

static char *check_rows(const struct import_source *source)
{
    const struct source_pass *first = source->reader->passes;
    const char *path = first->pass.paths.items[0];
    if (first->timed_count > 1 && !first->has_two_starts)
        return message_at(path, 0,
                          "all rows start at the same time: the timestamps are rounded, as a "
                          "spreadsheet saves them; import the profiler's own file");
    if (source->row_count)
        return NULL;
    if (!first->count)
        return message_at(path, 0,
                          first->pass.format ? "the file is empty below its header"
                                             : "the file is empty");
    if (!first->timed_count)
        return message_at(path, 0, "no row has timestamps");
    char *text = string_format("there is no dispatch %" PRIu64, source->reader->options->dispatch);
    char *error = message_at(path, 0, text);
    free(text);
    return error;
}

static void warn_of_pass(struct source_reader *reader, const struct source_pass *pass)
{
    char *path = text_printable(text_of(pass->pass.paths.items[0]));
    if (!pass->count)
        lines_add(&reader->warnings, "%s: the pass is empty, so its counters are absent", path);
    if (pass->pass.unended_row)
        lines_add(&reader->warnings, "%s", pass->pass.unended_row);
    if (pass->pass.rounded_value)
        lines_add(&reader->warnings, "%s", pass->pass.rounded_value);
    if (pass == reader->passes && pass->timed_count < pass->count)
        lines_add(&reader->warnings, "%s; %" PRIu64 " such of %" PRIu64 " were left out",
                  pass->pass.first_untimed, pass->count - pass->timed_count, pass->count);
    free(path);
}

static void drop_empty_passes(struct source_reader *reader)
{
    size_t kept = 0;
    for (size_t i = 0; i < reader->pass_count; i++) {
        warn_of_pass(reader, &reader->passes[i]);
        if (reader->passes[i].count)
            reader->passes[kept++] = reader->passes[i];
        else
            free_pass(&reader->passes[i]);
    }
    reader->pass_count = kept;
}

static int by_number(const void *a, const void *b)
{
    return ORDER(((const struct source_device *)a)->number,
                 ((const struct source_device *)b)->number);
}

static char *describe(struct import_source *source)
{
    struct source_reader *reader = source->reader;
    const struct pass *first = &reader->passes->pass;
    source->backend = first->format->backend;
    source->format = first->format->name;
    source->clock = first->format->clock;
    array_sort(source->devices, source->device_count, sizeof *source->devices, by_number);
    reader->facts = allocate(source->device_count, sizeof *reader->facts);
    char *error = NULL;
    for (size_t i = 0; !error && i < source->device_count; i++) {
        struct source_device *device = &source->devices[i];
        const char *noun = first->format->device_noun;
        device->name = device->number == SOURCE_UNNUMBERED
                           ? string_format("%s", noun)
                           : string_format("%s%" PRIu32, noun, device->number);
        if (first->format != &ascend_summary)
            error = gpu_facts_read(&reader->facts[i], first->paths.items[0], device->number);
        device->model = reader->facts[i].model;
    }
    source->host_name = reader->facts->host_name;
    source->command = reader->facts->command;
    return error;
}

char *import_source_open(struct import_source *source, const char *path,
                         const struct source_options *options)
{
    *source = (struct import_source){.reader = allocate(1, sizeof *source->reader)};
    source->reader->options = options;
    char *error = list_passes(source->reader, path);
    if (!error)
        error = survey_all(source);
    bool is_empty = !error && !source->reader->passes->count && source->reader->passes->pass.format;
    if (!error)
        error = check_rows(source);
    if (!error) {
        drop_empty_passes(source->reader);
        error = describe(source);
    }
    if (!error)
        error = source_load_groups(source);
    if (error)
        import_source_close(source);
    source->is_empty = is_empty;
    return error;
}

void import_source_close(struct import_source *source)
{
    struct source_reader *reader = source->reader;
    if (!reader)
        return;
    for (size_t i = 0; i < reader->pass_count; i++)
        free_pass(&reader->passes[i]);
    for (size_t i = 0; i < reader->group_count; i++)
        free(reader->groups[i]);
    for (size_t i = 0; reader->facts && i < source->device_count; i++) {
        gpu_facts_free(&reader->facts[i]);
        text_free((struct text){source->devices[i].name, 0});
    }
    names_free(&reader->kernel_names);
    lines_free(&reader->warnings);
    free(reader->passes);
    free(reader->groups);
    free(reader->facts);
    free(reader);
    free(source->devices);
    *source = (struct import_source){0};
}
