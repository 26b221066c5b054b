/* A measurement as a table, as JSON, and as a file of ceilings. */
#include "ceilings/measurement.h"

#include "report/figures.h"
#include "report/json_writer.h"
#include "report/table.h"

#include <pmtap.h>

static const char *const pattern_names[] = {
    [PATTERN_READ] = "read", [PATTERN_UPDATE] = "update", [PATTERN_COMBINE] = "combine"};

static struct figure cores_of(const struct measured_set *set)
{
    return figure_counted(set->plan.seat_count, "core", "cores");
}

static void write_table(const struct page *page, const struct measurement *measurement)
{
    const struct measured_set *sets = measurement->sets, *end = sets + measurement->set_count;
    struct table table = {.title = "Ceiling"};
    for (const struct measured_set *set = sets; set < end; set++)
        table_add_column(&table, cores_of(set).text, false);
    for (int kind = 0; kind < CEILING_KINDS; kind++) {
        table_add_printable_row(&table, ceiling_name(kind));
        for (const struct measured_set *set = sets; set < end; set++) {
            const struct figure rate =
                figure_quantity(set->peaks[kind].rate, text_of(ceiling_unit(kind)));
            table_add_cell(&table, set->plan.reasons[kind] ? "-" : rate.text);
        }
    }
    table_finish(&table, page);
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        for (const struct measured_set *set = sets; set < end; set++)
            if (set->plan.reasons[kind])
                page_say(page, 2, "No %s for %s: %s.", ceiling_name(kind), cores_of(set).text,
                         set->plan.reasons[kind]);
}

void measurement_text(FILE *out, const struct measurement *measurement)
{
    const struct page page = page_on(out);
    page_say(&page, 2, "%s on %s, with %s vectors",
             measurement->model ? measurement->model : "The CPU", measurement->host,
             measurement->kernels.name);
    putc('\n', out);
    write_table(&page, measurement);
    if (measurement->warnings.count)
        putc('\n', out);
    for (size_t i = 0; i < measurement->warnings.count; i++)
        page_say(&page, 2, "Warning: %s.", measurement->warnings.items[i]);
}

static void json_property(struct json *json, const char *key, const char *printable)
{
    json_key(json, text_of(key));
    if (printable)
        json_printable(json, printable);
    else
        json_null(json, NULL);
}

static void json_ceiling(struct json *json, const struct measured_set *set, enum ceiling kind)
{
    const char *reason = set->plan.reasons[kind];
    json_line(json);
    json_open(json, ceiling_name(kind), '{');
    if (reason)
        json_null(json, "value");
    else
        json_count(json, "value", (uint64_t)set->peaks[kind].rate);
    json_word(json, "unit", ceiling_unit(kind));
    json_word(json, "status", reason ? "absent" : "measured");
    if (reason) {
        json_word(json, "reason", reason);
    } else if (kind > CEILING_SINGLE) {
        uint64_t bytes = 0;
        for (size_t i = 0; i < set->plan.seat_count; i++)
            bytes += set->plan.seats[i].bytes[kind];
        json_count(json, "data_bytes", bytes);
        json_open(json, "patterns", '{');
        for (int pattern = 0; pattern < PATTERNS; pattern++)
            json_count(json, pattern_names[pattern], (uint64_t)set->peaks[kind].patterns[pattern]);
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void json_set(struct json *json, const struct measured_set *set)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_count(json, "cores", set->plan.seat_count);
    json_open(json, "cpus", '[');
    for (size_t i = 0; i < set->plan.seat_count; i++)
        json_count(json, NULL, set->plan.seats[i].cpu);
    json_close(json, ']');
    json_open(json, "ceilings", '{');
    for (int kind = 0; kind < CEILING_KINDS; kind++)
        json_ceiling(json, set, kind);
    json_close(json, '}');
    json_close(json, '}');
}

void measurement_json(FILE *out, const struct measurement *measurement)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", 1);
    json_property(&json, "model", measurement->model);
    json_property(&json, "host", measurement->host);
    json_word(&json, "date", measurement->date);
    json_word(&json, "vectors", measurement->kernels.name);
    json_line(&json);
    json_open(&json, "warnings", '[');
    for (size_t i = 0; i < measurement->warnings.count; i++)
        json_printable(&json, measurement->warnings.items[i]);
    json_close(&json, ']');
    json_line(&json);
    json_open(&json, "sets", '[');
    for (size_t i = 0; i < measurement->set_count; i++)
        json_set(&json, &measurement->sets[i]);
    json_close(&json, ']');
    json_close(&json, '}');
}

static void write_property(FILE *out, const char *key, const char *value)
{
    if (value)
        fprintf(out, "%s = %s\n", key, value);
}

void measurement_file(FILE *out, const struct measurement *measurement)
{
    fprintf(out, CEILINGS_KEY " = %d\n", CEILINGS_FORMAT);
    write_property(out, "model", measurement->model);
    write_property(out, "host", measurement->host);
    write_property(out, "date", measurement->date);
    write_property(out, "vectors", measurement->kernels.name);
    write_property(out, "measured_by", "pmtap " PMTAP_VERSION);
    for (size_t i = 0; i < measurement->warnings.count; i++)
        write_property(out, "warning", measurement->warnings.items[i]);
    for (size_t i = 0; i < measurement->set_count; i++) {
        const struct measured_set *set = &measurement->sets[i];
        fprintf(out, "\n[%s]\n", cores_of(set).text);
        for (int kind = 0; kind < CEILING_KINDS; kind++) {
            if (set->plan.reasons[kind])
                fprintf(out, "%s = absent: %s\n", ceiling_name(kind), set->plan.reasons[kind]);
            else
                fprintf(out, "%s = %.5g G%s\n", ceiling_name(kind), set->peaks[kind].rate / 1e9,
                        ceiling_unit(kind));
        }
    }
}
