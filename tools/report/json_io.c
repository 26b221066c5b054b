/* The `files` and `io` of a process and of a run in the JSON report. */
#include "analysis/messages/library_calls.h"
#include "report/io.h"
#include "report/json_process.h"

#include <math.h>

static void write_use(struct json *json, const struct io_use *use, const char *doubt)
{
    static const char *const keys[DIRECTIONS][4] = {
        {"bytes_read", "reads", "read_ns", "read_bytes_per_s"},
        {"bytes_written", "writes", "write_ns", "written_bytes_per_s"}};
    for (enum direction way = READING; way < DIRECTIONS; way++) {
        const struct io_transfers *moved = &use->moved[way];
        struct reading bytes = io_bytes_reading(moved->bytes, use->unseen);
        json_number(json, keys[way][0], bytes.standing == ABSENT ? NAN : bytes.value);
        json_count(json, keys[way][1], moved->calls);
        json_count(json, keys[way][2], moved->ns);
        json_number(json, keys[way][3], round(io_bandwidth(moved)));
    }
    json_count(json, "calls", io_use_calls(use));
    json_count(json, "time_ns", io_use_ns(use));
    json_standing(json, reading_doubted(io_bytes_reading(io_use_bytes(use), use->unseen), doubt));
}

static void write_files(struct json *json, const struct io_files *files)
{
    json_open(json, "files", '[');
    for (size_t i = 0; i < files->uses.count; i++) {
        const struct io_use *use = &files->uses.items[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "path", names_text(&files->paths, use->key));
        write_use(json, use, NULL);
        if (use->processes)
            json_count(json, "processes", use->processes);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_sizes(struct json *json, const struct io_files *files)
{
    json_open(json, "sizes", '[');
    for (unsigned size = 0; size < PMTAP_SIZE_CLASSES; size++) {
        if (!files->sizes[READING][size] && !files->sizes[WRITING][size])
            continue;
        json_open(json, NULL, '{');
        json_count(json, "min_bytes", size_class_least(size));
        json_number(json, "max_bytes",
                    size + 1 < PMTAP_SIZE_CLASSES ? (long double)size_class_least(size + 1) - 1
                                                  : NAN);
        json_count(json, "reads", files->sizes[READING][size]);
        json_count(json, "writes", files->sizes[WRITING][size]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_regions(struct json *json, const struct totals *tree,
                          const struct dictionary *dictionary, uint32_t unseen, const char *doubt)
{
    struct io_uses uses = io_by_region(tree, dictionary);
    json_open(json, "regions", '[');
    for (size_t i = 0; i < uses.count; i++) {
        uses.items[i].unseen = unseen;
        json_line(json);
        json_open(json, NULL, '{');
        json_path(json, dictionary, uses.items[i].key);
        write_use(json, &uses.items[i], doubt);
        json_close(json, '}');
    }
    json_close(json, ']');
    io_uses_free(&uses);
}

static void write_calls(struct json *json, const struct totals *tree,
                        const struct dictionary *dictionary, const char *doubt)
{
    struct io_uses uses = io_by_call(tree, dictionary);
    json_open(json, "by_call", '[');
    for (size_t i = 0; i < uses.count; i++) {
        json_line(json);
        json_open(json, NULL, '{');
        json_text(json, "name", names_text(&dictionary->names, uses.items[i].key));
        write_use(json, &uses.items[i], doubt);
        json_close(json, '}');
    }
    json_close(json, ']');
    io_uses_free(&uses);
}

/* Returns whether `io` is open. */
static bool start_io(struct json *json, const struct io_files *files, const struct totals *tree,
                     const struct dictionary *dictionary, const char *doubt)
{
    json_line(json);
    if (!files->is_recorded) {
        json_null(json, "files");
        return false;
    }
    write_files(json, files);
    json_line(json);
    json_open(json, "io", '{');
    write_use(json, &files->all, NULL);
    json_bool(json, "omits_short_commands", files->omits_short_commands);
    json_line(json);
    write_sizes(json, files);
    write_regions(json, tree, dictionary, files->all.unseen, doubt);
    write_calls(json, tree, dictionary, doubt);
    return true;
}

void json_process_io(struct json *json, const struct process *process)
{
    if (start_io(json, &process->files, &process->tree, process->calls.dictionary,
                 doubt_of_calls(process->profile->losses)))
        json_close(json, '}');
}

static void write_step(struct json *json, struct io_step step)
{
    json_count(json, "time_ns", step.time_ns);
    json_count(json, "io_ns", step.io_ns);
    json_count(json, "unhidden_ns", step.unhidden_ns);
    json_count(json, "max_unhidden_ns", step.most_ns);
    json_rank(json, "max_rank", step.most_at.rank);
}

static void write_steps(struct json *json, const struct io_steps *steps)
{
    json_line(json);
    json_open(json, "steps", '{');
    json_standing(json, io_steps_reading(steps, 0));
    if (!steps->absence) {
        write_step(json, io_steps_sum(steps->items, steps->count));
        json_open(json, "each", '[');
        for (size_t i = 0; i < steps->count; i++) {
            json_line(json);
            json_open(json, NULL, '{');
            json_count(json, "step", steps->items[i].number);
            json_count(json, "ranks", steps->items[i].ranks);
            write_step(json, steps->items[i]);
            json_close(json, '}');
        }
        json_close(json, ']');
    }
    json_close(json, '}');
}

void json_run_io(struct json *json, const struct survey *survey)
{
    if (!start_io(json, &survey->files, &survey->tree.sums, &survey->dictionary,
                  doubt_of_calls(survey->losses)))
        return;
    write_steps(json, &survey->io_steps);
    json_close(json, '}');
}
