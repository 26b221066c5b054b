/* The CSV tables of a library's calls, the waits in them, their causes, and the clocks. */
#include "report/calls.h"
#include "report/escape.h"

#include <inttypes.h>
#include <stdlib.h>

static void csv_path(FILE *out, const struct dictionary *dictionary, uint32_t path)
{
    struct text joined = path_joined(dictionary, path);
    csv_text(out, joined);
    text_free(joined);
}

static void write_calls(const struct csv *csv, const struct survey *survey)
{
    const struct dictionary *dictionary = &survey->dictionary;
    const struct process *process = &survey->process;
    const struct totals *totals = csv->options->is_flat ? &process->flat : &process->tree;
    size_t *order = totals_order(totals, dictionary, NULL);
    for (size_t i = 0; i < totals->count; i++) {
        const struct row *row = &totals->rows[order[i]];
        uint32_t library = dictionary->paths[row->path].library;
        if (!library || !row->calls)
            continue;
        csv_start_row(csv->out, survey);
        csv_text(csv->out, names_text(&dictionary->names, library));
        csv_path(csv->out, dictionary, row->path);
        csv_text(csv->out, path_name(dictionary, row->path));
        fprintf(csv->out, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", row->calls,
                row->self_ns, row->bytes_out, row->bytes_in);
    }
    free(order);
}

static void start_row(FILE *out, const struct survey *survey, int32_t rank, uint32_t path,
                      uint64_t ns)
{
    write_csv_field(out, survey->run->id);
    fprintf(out, ",%d", rank);
    csv_path(out, &survey->dictionary, path);
    csv_reading(out, waiting_reading(&survey->communication, ns));
}

static void write_waits(const struct csv *csv, const struct survey *survey)
{
    const struct waits *waits = &survey->communication.waits;
    for (size_t i = 0; i < waits->wait_count; i++) {
        const struct wait *wait = &waits->waits[i];
        start_row(csv->out, survey, wait->rank, wait->path, wait->ns);
        fprintf(csv->out, ",%" PRIu64, wait->calls);
        for (size_t kind = 0; kind < WAIT_KINDS; kind++)
            fprintf(csv->out, ",%" PRIu64, wait->ns_by_kind[kind]);
        fprintf(csv->out, ",%" PRIu64 "\n", wait->polled_ns);
    }
}

static void write_blames(const struct csv *csv, const struct survey *survey)
{
    const struct waits *waits = &survey->communication.waits;
    for (size_t i = 0; i < waits->blame_count; i++) {
        const struct blame *blame = &waits->blames[i];
        start_row(csv->out, survey, blame->rank, blame->path, blame->ns);
        fprintf(csv->out, ",%" PRIu64 ",%d,%u,%d", blame->passed_ns, blame->is_inherited,
                blame->waiters, blame->waiter);
        csv_path(csv->out, &survey->dictionary, blame->waiter_path);
        fprintf(csv->out, ",%" PRIu64 ",%" PRIu64 "\n", blame->waiter_ns, blame->excess_ns);
    }
}

static void write_clocks(const struct csv *csv, const struct survey *survey)
{
    const struct clocks *clocks = &survey->communication.clocks;
    for (size_t i = 0; i < clocks->count; i++) {
        const struct clock_domain *domain = &clocks->domains[i];
        if (!domain->has_calls)
            continue;
        long double figures[CLOCK_FIGURES];
        clock_figures(domain, figures);
        write_csv_field(csv->out, survey->run->id);
        csv_text(csv->out, domain->host);
        fprintf(csv->out, ",%u,%s", domain->processes, tie_name(domain->tie));
        for (size_t n = 0; n < CLOCK_FIGURES; n++)
            csv_number(csv->out, figures[n]);
        putc('\n', csv->out);
    }
}

const struct csv_table csv_calls = {CSV_PROCESS_HEADINGS
                                    ",library,path,name,calls,time_ns,bytes_out,bytes_in",
                                    .write_process = write_calls};

const struct csv_table csv_waits = {
    "run,rank,path,waiting_ns,status,calls,sender_ns,receiver_ns,member_ns,root_ns,polled_ns",
    .write_run = write_waits, .needs_waiting = true};

const struct csv_table csv_blame = {"run,rank,path,waiting_ns,status,passed_ns,inherited,waiters,"
                                    "longest_rank,longest_path,longest_ns,excess_ns",
                                    .write_run = write_blames, .needs_waiting = true};

const struct csv_table csv_clocks = {"run,host,processes,tie,offset_ns,monotonic_offset_ns,"
                                     "uncertainty_ns,drift_ppm,drift_uncertainty_ppm",
                                     .write_run = write_clocks, .needs_waiting = true};
