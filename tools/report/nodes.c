#include "report/nodes.h"

#include "reader/memory.h"
#include "report/escape.h"
#include "report/json_devices.h"
#include "report/json_process.h"
#include "report/metrics.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_HOSTS = 4 };

/* Text ------------------------------------------------------------------------------------- */

struct sheet {
    struct table table;
    const struct names *names;
    struct names *notes;
};

/* A metric over hosts. */
struct sum {
    const struct node_metric *first;
    struct reading total;
    long double rate;
    size_t count;
};

static long double rate_of(struct node_total total)
{
    return total.reading.standing == ABSENT ? 0 : total.reading.value * 1e9 / larger(total.ns, 1);
}

static void add_row(struct sheet *sheet, struct text label, size_t depth, uint32_t unit,
                    struct reading total, long double rate)
{
    struct text name = names_text(sheet->names, unit);
    struct text rate_unit = text_is(name, "J") ? text_of("W") : name;
    table_add_row(&sheet->table, label, depth);
    table_add_cell(&sheet->table,
                   figure_marked(total, figure_quantity(total.value, name), sheet->notes).text);
    table_add_cell(&sheet->table,
                   figure_marked(total, figure_quantity(rate, rate_unit), sheet->notes).text);
}

static void add_host(struct sheet *sheet, const struct host *host, bool shows_meters)
{
    for (size_t i = 0; i < host->metric_count; i++) {
        const struct node_metric *metric = &host->metrics[i];
        struct text label = text_joined(host->name, '/', names_text(sheet->names, metric->name));
        add_row(sheet, label, 0, metric->unit, metric->total.reading, rate_of(metric->total));
        text_free(label);
        for (size_t n = 0; shows_meters && metric->meter_count > 1 && n < metric->meter_count;
             n++) {
            const struct node_meter *meter = &metric->meters[n];
            add_row(sheet, names_text(sheet->names, meter->track), 1, metric->unit,
                    meter->total.reading, rate_of(meter->total));
        }
    }
}

static void add_sums(struct sheet *sheet, const struct nodes *nodes)
{
    struct sum *sums = NULL;
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        for (size_t n = 0; n < nodes->hosts[i].metric_count; n++) {
            const struct node_metric *metric = &nodes->hosts[i].metrics[n];
            size_t at = 0;
            while (at < count && sums[at].first->source != metric->source)
                at++;
            if (at == count)
                *APPEND(sums, count) = (struct sum){metric, .total = metric->total.reading};
            if (metric->total.reading.standing != ABSENT)
                reading_add(&sums[at].total, metric->total.reading, &sums[at].count);
            sums[at].rate += rate_of(metric->total);
        }
    }
    for (size_t i = 0; i < count; i++) {
        struct figure hosts =
            figure_format("%zu node%s", sums[i].count, sums[i].count == 1 ? "" : "s");
        struct text label =
            text_joined(text_of(hosts.text), '/', names_text(sheet->names, sums[i].first->name));
        add_row(sheet, label, 0, sums[i].first->unit, sums[i].total, sums[i].rate);
        text_free(label);
    }
    free(sums);
}

void write_node_table(const struct page *page, const struct survey *survey, struct names *notes)
{
    const struct nodes *nodes = &survey->nodes;
    struct sheet sheet = {{.title = "Nodes"}, &survey->dictionary.names, notes};
    table_add_column(&sheet.table, "total", false);
    table_add_column(&sheet.table, "per second", false);
    size_t hosts = 0;
    for (size_t i = 0; i < nodes->count; i++)
        hosts += nodes->hosts[i].metric_count > 0;
    if (hosts > 1)
        add_sums(&sheet, nodes);
    if (hosts > USUAL_HOSTS && !page->shows_all)
        names_add(notes, text_of(FOLDED_NOTE));
    for (size_t i = 0; i < nodes->count && (hosts <= USUAL_HOSTS || page->shows_all); i++)
        add_host(&sheet, &nodes->hosts[i], hosts == 1 || page->shows_all);
    if (hosts)
        putc('\n', page->out);
    table_finish(&sheet.table, page);
}

/* JSON ------------------------------------------------------------------------------------- */

void json_process_node_parts(struct json *json, const struct process *process)
{
    if (!process->node_part_count)
        return;
    for (int is_outside = 0; is_outside <= 1; is_outside++) {
        json_line(json);
        json_open(json, is_outside ? "node_part_outside_regions" : "node_part", '{');
        for (size_t i = 0; i < process->node_part_count; i++) {
            const struct node_part *part = &process->node_parts[i];
            json_reading(json, metric_name(process->calls.dictionary, part->metric),
                         is_outside ? part->outside : part->whole);
        }
        json_close(json, '}');
    }
}

/* Leaves the object open. */
static void open_total(struct json *json, struct text name, struct node_total total)
{
    json_line(json);
    json_key(json, name);
    json_open(json, NULL, '{');
    json_number(json, "value", total.reading.standing == ABSENT ? NAN : total.reading.value);
    json_standing(json, total.reading);
    json_count(json, "duration_ns", total.ns);
}

static void write_metric(struct json *json, const struct node_metric *metric,
                         const struct names *names)
{
    open_total(json, names_text(names, metric->name), metric->total);
    json_text_or_null(json, "unit", names_text(names, metric->unit));
    json_open(json, "tracks", '{');
    for (size_t i = 0; i < metric->meter_count; i++) {
        open_total(json, names_text(names, metric->meters[i].track), metric->meters[i].total);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_close(json, '}');
}

static void write_host(struct json *json, const struct host *host,
                       const struct dictionary *dictionary)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_text(json, "host", host->name);
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < host->metric_count; i++)
        write_metric(json, &host->metrics[i], &dictionary->names);
    json_close(json, '}');
    json_formulas(json, dictionary, host_formula, host);
    json_close(json, '}');
}

void json_run_nodes(struct json *json, const struct survey *survey)
{
    json_open(json, "nodes", '[');
    for (size_t i = 0; i < survey->nodes.count; i++)
        if (survey->nodes.hosts[i].metric_count)
            write_host(json, &survey->nodes.hosts[i], &survey->dictionary);
    json_close(json, ']');
}

/* CSV -------------------------------------------------------------------------------------- */

static void find_columns(struct csv *csv, const struct survey *survey)
{
    const struct dictionary *dictionary = &survey->dictionary;
    for (size_t i = 0; i < survey->nodes.count; i++) {
        const struct host *host = &survey->nodes.hosts[i];
        for (size_t n = 0; n < host->metric_count; n++)
            names_add(&csv->metrics, names_text(&dictionary->names, host->metrics[n].name));
        csv_find_formulas(csv, dictionary, host_formula, host);
    }
}

static void write_readings(const struct csv *csv, const struct host *host,
                           const struct dictionary *dictionary)
{
    for (size_t i = 0; i < csv->metrics.count; i++) {
        uint32_t name = names_find(&dictionary->names, csv->metrics.texts[i]);
        struct reading reading = reading_absent("");
        for (size_t n = 0; n < host->metric_count; n++)
            if (host->metrics[n].name == name)
                reading = host->metrics[n].total.reading;
        csv_reading(csv->out, reading);
    }
    csv_formulas(csv, dictionary, host_formula, host);
}

static void write_hosts(const struct csv *csv, const struct survey *survey)
{
    for (size_t i = 0; i < survey->nodes.count; i++) {
        const struct host *host = &survey->nodes.hosts[i];
        if (!host->metric_count)
            continue;
        uint64_t ns = 0;
        for (size_t n = 0; n < host->metric_count; n++)
            ns = larger(ns, host->metrics[n].total.ns);
        write_csv_field(csv->out, survey->run->id);
        csv_text(csv->out, host->name);
        csv_number(csv->out, ns);
        write_readings(csv, host, &survey->dictionary);
        putc('\n', csv->out);
    }
}

const struct csv_table csv_nodes = {"run,host,duration_ns", find_columns, .write_run = write_hosts};
