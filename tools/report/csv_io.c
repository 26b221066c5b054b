/* The CSV tables of I/O by file, request size, region and step. */
#include "analysis/messages/library_calls.h"
#include "report/escape.h"
#include "report/io.h"

#include <inttypes.h>
#include <math.h>

#define USE_HEADINGS                                                                           \
    CSV_PROCESS_HEADINGS ",path,bytes_read,reads,read_ns,bytes_written,writes,write_ns,calls," \
                         "time_ns,status"

static void write_use(FILE *out, const struct survey *survey, struct text path,
                      const struct io_use *use, const char *doubt)
{
    csv_start_row(out, survey);
    csv_text(out, path);
    for (enum direction way = READING; way < DIRECTIONS; way++) {
        struct reading bytes = io_bytes_reading(use->moved[way].bytes, use->unseen);
        csv_number(out, bytes.standing == ABSENT ? NAN : bytes.value);
        fprintf(out, ",%" PRIu64 ",%" PRIu64, use->moved[way].calls, use->moved[way].ns);
    }
    struct reading all = reading_doubted(io_bytes_reading(io_use_bytes(use), use->unseen), doubt);
    fprintf(out, ",%" PRIu64 ",%" PRIu64 ",%s\n", io_use_calls(use), io_use_ns(use),
            standing_name(all.standing));
}

static void write_files(const struct csv *csv, const struct survey *survey)
{
    const struct io_files *files = &survey->process.files;
    for (size_t i = 0; i < files->uses.count; i++)
        write_use(csv->out, survey, names_text(&files->paths, files->uses.items[i].key),
                  &files->uses.items[i], NULL);
}

static void write_regions(const struct csv *csv, const struct survey *survey)
{
    struct io_uses uses = io_by_region(&survey->process.tree, &survey->dictionary);
    for (size_t i = 0; i < uses.count; i++) {
        struct text path = path_joined(&survey->dictionary, uses.items[i].key);
        uses.items[i].unseen = survey->process.files.all.unseen;
        write_use(csv->out, survey, path, &uses.items[i], doubt_of_calls(survey->profile.losses));
        text_free(path);
    }
    io_uses_free(&uses);
}

static void write_sizes(const struct csv *csv, const struct survey *survey)
{
    const struct io_files *files = &survey->process.files;
    for (unsigned size = 0; size < PMTAP_SIZE_CLASSES; size++) {
        if (!files->sizes[READING][size] && !files->sizes[WRITING][size])
            continue;
        csv_start_row(csv->out, survey);
        fprintf(csv->out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", size_class_least(size),
                files->sizes[READING][size], files->sizes[WRITING][size]);
    }
}

static void write_steps(const struct csv *csv, const struct survey *survey)
{
    const struct io_steps *steps = &survey->io_steps;
    for (size_t i = 0; i < steps->count; i++) {
        const struct io_step *step = &steps->items[i];
        write_csv_field(csv->out, survey->run->id);
        fprintf(csv->out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, step->number,
                step->ranks, step->time_ns, step->io_ns);
        csv_reading(csv->out, io_steps_reading(steps, step->unhidden_ns));
        csv_number(csv->out, step->most_ns);
        csv_number(csv->out, step->most_at.rank == NO_RANK ? NAN : (long double)step->most_at.rank);
        putc('\n', csv->out);
    }
}

const struct csv_table csv_files = {USE_HEADINGS, .write_process = write_files};

const struct csv_table csv_io_regions = {USE_HEADINGS, .write_process = write_regions,
                                         .wanted = WANT_TREE};

const struct csv_table csv_sizes = {CSV_PROCESS_HEADINGS ",min_bytes,reads,writes",
                                    .write_process = write_sizes};

const struct csv_table csv_io_steps = {
    "run,step,ranks,time_ns,io_ns,unhidden_ns,status,max_unhidden_ns,max_rank",
    .write_run = write_steps, .wanted = WANT_IO_STEPS};
