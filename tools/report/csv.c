/* The CSV report: a row for each region of each process or thread, or for each open stack. */
#include "report/csv.h"

#include "analysis/regions/formulas.h"
#include "reader/memory.h"
#include "report/calls.h"
#include "report/escape.h"
#include "report/functions.h"
#include "report/io.h"
#include "report/nodes.h"
#include "report/roofline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

void csv_text(FILE *out, struct text text)
{
    putc(',', out);
    write_csv_field(out, text);
}

void csv_number(FILE *out, long double value)
{
    putc(',', out);
    write_number(out, value);
}

void csv_reading(FILE *out, struct reading reading)
{
    csv_number(out, reading.standing == ABSENT ? NAN : reading.value);
    fprintf(out, ",%s", standing_name(reading.standing));
}

void csv_start_row(FILE *out, const struct survey *survey)
{
    const struct recording *recording = survey->recording;
    write_csv_field(out, survey->run->id);
    csv_text(out, recording->host);
    fprintf(out, ",%u,", recording->process.pid);
    if (recording->rank != NO_RANK)
        fprintf(out, "%d", recording->rank);
    fprintf(out, ",%s", ended_name(recording->ended));
}

static void find_region_columns(struct csv *csv, const struct survey *survey)
{
    const struct dictionary *dictionary = &survey->dictionary;
    for (uint32_t i = 0; i < dictionary->metric_count; i++)
        if (!dictionary->metrics[i].is_of_device || dictionary->metrics[i].is_in_regions)
            names_add(&csv->metrics, metric_name(dictionary, i));
    for (size_t i = 0; i < dictionary->formula_count; i++)
        if (formula_applies(&dictionary->formulas[i], dictionary, IN_REGIONS))
            names_add(&csv->formulas, names_text(&dictionary->names, dictionary->formulas[i].name));
    csv->has_devices |= survey->fleet.count || survey->fleet.work.count;
}

/* The prefixes keep a metric apart from the fixed columns. */
static void write_headings(FILE *out, const struct names *names, const char *value,
                           const char *status)
{
    for (size_t i = 0; i < 2 * names->count; i++) {
        struct text heading =
            text_joined(text_of(i % 2 ? status : value), ':', names->texts[i / 2]);
        csv_text(out, heading);
        text_free(heading);
    }
}

static void write_region_headings(const struct csv *csv)
{
    const struct report_options *options = csv->options;
    if (options->by_thread || options->shows_stacks)
        fputs(",thread,tid", csv->out);
    fputs(",path,name,depth", csv->out);
    fputs(options->shows_stacks
              ? ",open_ns"
              : ",calls,unfinished,threads,time_ns,self_ns,max_thread_ns,elapsed_ns",
          csv->out);
    if (csv->has_devices)
        fputs(",device_ns,device_status,joules,joules_status", csv->out);
}

/* `slot` is null in a row of the whole process. */
static void start_row(FILE *out, const struct survey *survey, const uint32_t *slot, uint32_t path)
{
    csv_start_row(out, survey);
    if (slot) {
        const struct profile_thread *thread = profile_thread(&survey->profile, *slot);
        fprintf(out, ",%u,%.0u", *slot, thread ? thread->tid : 0);
    }
    struct text joined = path_joined(&survey->dictionary, path);
    csv_text(out, joined);
    text_free(joined);
    csv_text(out, path_name(&survey->dictionary, path));
    fprintf(out, ",%u", survey->dictionary.paths[path].depth);
}

static void write_readings(const struct csv *csv, const struct dictionary *dictionary,
                           const struct row *row)
{
    if (csv->has_devices) {
        csv_reading(csv->out, device_time_reading(&row->device));
        csv_reading(csv->out, energy_reading(&row->device));
    }
    for (size_t i = 0; i < csv->metrics.count; i++) {
        uint32_t found = metric_named(dictionary, csv->metrics.texts[i]);
        csv_reading(csv->out, found ? row_reading(row, dictionary, found - 1, text_of(""))
                                    : reading_absent(""));
    }
    for (size_t i = 0; i < csv->formulas.count; i++) {
        const struct formula *formula = formula_named(dictionary, csv->formulas.texts[i]);
        csv_reading(csv->out,
                    formula ? formula_in_region(formula, dictionary, row) : reading_absent(""));
    }
}

static void write_rows(const struct csv *csv, const struct survey *survey, const uint32_t *slot,
                       const struct totals *totals)
{
    size_t *order = totals_order(totals, &survey->dictionary, NULL);
    for (size_t i = 0; i < totals->count; i++) {
        const struct row *row = &totals->rows[order[i]];
        if (!row_is_region(row))
            continue;
        start_row(csv->out, survey, slot, row->path);
        const uint64_t numbers[] = {row->calls,   row->unfinished, row->threads,   row->time_ns,
                                    row->self_ns, row->longest_ns, row->elapsed_ns};
        for (size_t n = 0; n < COUNT_OF(numbers); n++)
            fprintf(csv->out, ",%" PRIu64, numbers[n]);
        write_readings(csv, &survey->dictionary, row);
        putc('\n', csv->out);
    }
    free(order);
}

static void write_process(const struct csv *csv, const struct survey *survey)
{
    const struct process *process = &survey->process;
    bool is_flat = csv->options->is_flat;
    if (csv->options->shows_stacks) {
        for (size_t i = 0; i < process->stack_count; i++) {
            start_row(csv->out, survey, &process->stacks[i].slot, process->stacks[i].path);
            fprintf(csv->out, ",%" PRIu64 "\n", process->stacks[i].open_ns);
        }
    } else if (csv->options->by_thread) {
        for (size_t i = 0; i < process->calls.thread_count; i++) {
            const struct thread_part *thread = &process->calls.threads[i];
            struct totals totals = call_tree_thread(&process->calls, thread, is_flat);
            write_rows(csv, survey, &thread->slot, &totals);
            totals_free(&totals);
        }
    } else {
        write_rows(csv, survey, NULL, is_flat ? &process->flat : &process->tree);
    }
}

static const struct csv_table csv_regions = {CSV_PROCESS_HEADINGS, find_region_columns,
                                             .write_process = write_process};

static void start_survey(struct survey *survey, const struct run *run,
                         const struct report_options *options, unsigned wanted)
{
    survey_start(survey, run, options->root, wanted | (options->is_flat ? WANT_FLAT : WANT_TREE));
}

/* The header comes first, so the metrics take a pass of their own. */
static void write_header(struct csv *csv, const struct csv_table *table,
                         const struct catalog *catalog)
{
    for (size_t i = 0; table->find_columns && !csv->options->shows_stacks && i < catalog->run_count;
         i++) {
        struct survey survey;
        start_survey(&survey, &catalog->runs[i], csv->options, 0);
        survey_finish(&survey);
        table->find_columns(csv, &survey);
        survey_free(&survey);
    }
    fputs(table->headings, csv->out);
    if (table == &csv_regions)
        write_region_headings(csv);
    write_headings(csv->out, &csv->metrics, "value", "status");
    write_headings(csv->out, &csv->formulas, "formula", "formula_status");
    putc('\n', csv->out);
}

void report_csv(FILE *out, struct catalog *catalog, const struct report_options *options)
{
    static const struct csv_table *const tables[] = {
        [TABLE_REGIONS] = &csv_regions,       [TABLE_KERNELS] = &csv_kernels,
        [TABLE_DEVICES] = &csv_devices,       [TABLE_STEPS] = &csv_steps,
        [TABLE_NODES] = &csv_nodes,           [TABLE_CALLS] = &csv_calls,
        [TABLE_WAITS] = &csv_waits,           [TABLE_BLAME] = &csv_blame,
        [TABLE_CLOCKS] = &csv_clocks,         [TABLE_FUNCTIONS] = &csv_functions,
        [TABLE_FILES] = &csv_files,           [TABLE_SIZES] = &csv_sizes,
        [TABLE_IO_REGIONS] = &csv_io_regions, [TABLE_IO_STEPS] = &csv_io_steps,
        [TABLE_ROOFLINE] = &csv_roofline};
    const struct csv_table *table = tables[options->table];
    struct csv csv = {.out = out, .options = options};
    write_header(&csv, table, catalog);
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct survey survey;
        start_survey(&survey, &catalog->runs[i], options,
                     wanted_timeline(options) | table->wanted |
                         (table->needs_waiting ? WANT_WAITING : 0) |
                         (table->needs_samples ? wanted_samples(options) : 0));
        while (!ferror(out) && survey_next(&survey))
            if (table->write_process)
                table->write_process(&csv, &survey);
        if (table == &csv_roofline && !ferror(out))
            roofline_find(&survey, &options->ceilings, options->is_flat);
        if (table->write_run && !ferror(out))
            table->write_run(&csv, &survey);
        if (survey.communication.absence)
            lines_add(&survey.warnings, "%s", survey.communication.absence);
        if (survey.io_steps.absence)
            lines_add(&survey.warnings, "%s", survey.io_steps.absence);
        if (table->needs_samples)
            warn_without_functions(&survey);
        report_keep_warnings(catalog, &survey);
        survey_free(&survey);
    }
    names_free(&csv.metrics);
    names_free(&csv.formulas);
}
