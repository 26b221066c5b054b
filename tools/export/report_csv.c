/* The CSV report: a row for each region of each process or thread, or for each open stack. */
#include "export/escape.h"
#include "export/report.h"
#include "reader/memory.h"

#include <inttypes.h>
#include <stdlib.h>

struct sheet {
    FILE *out;
    const struct report_options *options;
    struct names metrics; /* the columns, over all runs */
};

static void start_survey(struct survey *survey, const struct run *run,
                         const struct report_options *options)
{
    survey_start(survey, run, options->root, options->is_flat ? WANT_FLAT : WANT_TREE);
}

/* The header comes first, so the metrics take a pass of their own. */
static void find_metrics(struct sheet *sheet, const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct survey survey;
        start_survey(&survey, &catalog->runs[i], sheet->options);
        survey_finish(&survey);
        for (uint32_t metric = 0; metric < survey.dictionary.metric_count; metric++)
            names_add(&sheet->metrics, metric_name(&survey.dictionary, metric));
        survey_free(&survey);
    }
}

static void write_field(FILE *out, struct text text)
{
    putc(',', out);
    write_csv_field(out, text);
}

/* The prefixes keep a metric apart from the fixed columns. */
static void write_metric_heading(FILE *out, const char *prefix, struct text name)
{
    struct text heading = text_joined(text_of(prefix), ':', name);
    write_field(out, heading);
    text_free(heading);
}

static void write_header(const struct sheet *sheet)
{
    const struct report_options *options = sheet->options;
    fputs("run,host,pid,rank,ended", sheet->out);
    if (options->by_thread || options->shows_stacks)
        fputs(",thread,tid", sheet->out);
    fputs(",path,name,depth", sheet->out);
    fputs(options->shows_stacks
              ? ",open_ns"
              : ",calls,unfinished,threads,time_ns,self_ns,max_thread_ns,elapsed_ns",
          sheet->out);
    for (size_t i = 0; i < sheet->metrics.count; i++) {
        write_metric_heading(sheet->out, "value", sheet->metrics.texts[i]);
        write_metric_heading(sheet->out, "status", sheet->metrics.texts[i]);
    }
    putc('\n', sheet->out);
}

/* `slot` is null in a row of the whole process. */
static void start_row(FILE *out, const struct survey *survey, const uint32_t *slot, uint32_t path)
{
    const struct recording *recording = survey->recording;
    write_csv_field(out, survey->run->id);
    write_field(out, recording->host);
    fprintf(out, ",%u,", recording->process.pid);
    if (recording->rank != NO_RANK)
        fprintf(out, "%d", recording->rank);
    fprintf(out, ",%s", ended_name(recording->ended));
    if (slot) {
        const struct profile_thread *thread = profile_thread(&survey->profile, *slot);
        fprintf(out, ",%u,%.0u", *slot, thread ? thread->tid : 0);
    }
    struct text joined = path_joined(&survey->dictionary, path);
    write_field(out, joined);
    text_free(joined);
    write_field(out, path_name(&survey->dictionary, path));
    fprintf(out, ",%u", survey->dictionary.paths[path].depth);
}

static void write_metric(FILE *out, const struct dictionary *dictionary, const struct row *row,
                         struct text name)
{
    uint32_t found = map_get(&dictionary->metrics_by_name, names_find(&dictionary->names, name));
    struct reading reading = {.standing = ABSENT};
    if (found)
        reading = row_reading(row, dictionary, found - 1, text_of(""));
    putc(',', out);
    if (reading.standing != ABSENT)
        write_number(out, reading.value);
    fprintf(out, ",%s", standing_name(reading.standing));
}

static void write_rows(const struct sheet *sheet, const struct survey *survey, const uint32_t *slot,
                       const struct totals *totals)
{
    size_t *order = totals_order(totals, &survey->dictionary, NULL);
    for (size_t i = 0; i < totals->count; i++) {
        const struct row *row = &totals->rows[order[i]];
        if (!row_is_region(row))
            continue;
        start_row(sheet->out, survey, slot, row->path);
        const uint64_t numbers[] = {row->calls,   row->unfinished, row->threads,   row->time_ns,
                                    row->self_ns, row->longest_ns, row->elapsed_ns};
        for (size_t n = 0; n < COUNT_OF(numbers); n++)
            fprintf(sheet->out, ",%" PRIu64, numbers[n]);
        for (size_t m = 0; m < sheet->metrics.count; m++)
            write_metric(sheet->out, &survey->dictionary, row, sheet->metrics.texts[m]);
        putc('\n', sheet->out);
    }
    free(order);
}

static void write_process(const struct sheet *sheet, const struct survey *survey)
{
    const struct process *process = &survey->process;
    bool is_flat = sheet->options->is_flat;
    if (sheet->options->shows_stacks) {
        for (size_t i = 0; i < process->stack_count; i++) {
            start_row(sheet->out, survey, &process->stacks[i].slot, process->stacks[i].path);
            fprintf(sheet->out, ",%" PRIu64 "\n", process->stacks[i].open_ns);
        }
    } else if (sheet->options->by_thread) {
        for (size_t i = 0; i < process->calls.thread_count; i++) {
            const struct thread_part *thread = &process->calls.threads[i];
            struct totals totals = call_tree_thread(&process->calls, thread, is_flat);
            write_rows(sheet, survey, &thread->slot, &totals);
            totals_free(&totals);
        }
    } else {
        write_rows(sheet, survey, NULL, is_flat ? &process->flat : &process->tree);
    }
}

void report_csv(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    struct sheet sheet = {.out = out, .options = options};
    if (!options->shows_stacks)
        find_metrics(&sheet, catalog);
    write_header(&sheet);
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct survey survey;
        start_survey(&survey, &catalog->runs[i], options);
        while (!ferror(out) && survey_next(&survey))
            write_process(&sheet, &survey);
        report_keep_warnings(catalog, &survey);
        survey_free(&survey);
    }
    names_free(&sheet.metrics);
}
