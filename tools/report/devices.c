/* The text report's tables of devices, and of steps on them. */
#include "report/devices.h"

#include "reader/memory.h"
#include "report/metrics.h"
#include "report/sections.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { USUAL_DEVICES = 8, USUAL_STEPS = 6 };

enum column { BUSY, COPYING, IDLE, ENERGY, POWER, UTILIZATION, MEMORY, TEMPERATURE, COLUMNS };

static const struct {
    const char *heading, *unit, *sensor;
} columns[COLUMNS] = {
    {"%busy", "", NULL},
    {"%copy", "", NULL},
    {"%idle", "", NULL},
    {"energy", "J", "energy"},
    {"power", "W", "power"},
    {"utilization", "%", "utilization"},
    {"peak memory", "B", "memory-used"},
    {"hottest", "C", "temperature"},
};

char *device_label(const struct survey *survey, const struct fleet_device *shared)
{
    const struct names *names = &survey->dictionary.names;
    char *label = NULL;
    if (survey->hosts.count > 1)
        string_append(&label, "%s ", mention(names_text(names, shared->host)).text);
    string_append(&label, "%s", mention(names_text(names, shared->device.name)).text);
    if (shared->has_namesake)
        string_append(&label, " (%s)", figure_member(shared->members[0]).text);
    return label;
}

bool is_in_device_table(struct text sensor)
{
    for (enum column column = ENERGY; column < COLUMNS; column++)
        if (text_is(sensor, columns[column].sensor))
            return true;
    return false;
}

static struct reading share_in(enum column column, struct split split, struct reading standing)
{
    uint64_t ns = column == BUSY      ? split.busy_ns
                  : column == COPYING ? split.copying_ns
                                      : split_idle_ns(split);
    standing.value = 100 * (long double)ns / larger(split.time_ns, 1);
    return standing;
}

static struct reading reading_in(enum column column, const struct device *device,
                                 const struct names *names)
{
    if (column <= IDLE)
        return share_in(column, device->split, device->standing);
    if (column <= POWER)
        return column == ENERGY ? device->energy.reading : device_mean_power(device, names);
    const struct sensor *sensor = device_sensor(device, names, columns[column].sensor);
    struct reading reading = sensor && sensor->is_level ? sensor->reading : reading_absent("");
    if (reading.standing != ABSENT && column != UTILIZATION)
        reading.value = sensor->maximum;
    return reading;
}

/* A row's mean over the devices that have a figure. */
struct mean {
    struct reading readings[COLUMNS];
    size_t counts[COLUMNS];
};

static void mean_add(struct mean *mean, const struct device *device, const struct names *names)
{
    for (enum column column = BUSY; column < COLUMNS; column++) {
        struct reading reading = reading_in(column, device, names);
        if (reading.standing != ABSENT)
            reading_add(&mean->readings[column], reading, &mean->counts[column]);
        else if (!mean->counts[column])
            mean->readings[column] = reading;
    }
}

struct sheet {
    const struct survey *survey;
    struct names *notes;
    struct table table;
    struct mean all;
};

/* Footnotes say why a sensor is absent, and a column that no device has is left out. */
static void add_row(struct sheet *sheet, const char *label, uint32_t model, const struct mean *mean)
{
    struct text model_name = names_text(&sheet->survey->dictionary.names, model);
    table_add_printable_row(&sheet->table, label);
    table_add_cell(&sheet->table, model ? mention(model_name).text : "");
    for (enum column column = BUSY; column < COLUMNS; column++) {
        struct reading reading = mean->readings[column];
        long double value = reading.value / larger(mean->counts[column], 1);
        struct figure figure = column <= IDLE
                                   ? figure_fixed((double)value, 1)
                                   : figure_quantity(value, text_of(columns[column].unit));
        if (!sheet->all.counts[column])
            figure = (struct figure){""};
        else if (reading.standing == ABSENT && column > POWER)
            figure = (struct figure){"-"};
        else
            figure = figure_marked(reading, figure, sheet->notes);
        table_add_cell(&sheet->table, figure.text);
    }
}

static void add_device(struct sheet *sheet, const char *role, const struct fleet_device *shared)
{
    struct mean own = {0};
    mean_add(&own, &shared->device, &sheet->survey->dictionary.names);
    char *name = device_label(sheet->survey, shared), *label = string_format("%s%s", role, name);
    add_row(sheet, label, shared->device.model, &own);
    free(label);
    free(name);
}

/* Of the devices in use: the mean, and the two that are furthest apart in the first column that
 * tells. */
static void add_summary(struct sheet *sheet)
{
    const struct fleet *fleet = &sheet->survey->fleet;
    enum column column = sheet->all.counts[BUSY]    ? BUSY
                         : sheet->all.counts[POWER] ? POWER
                                                    : UTILIZATION;
    const struct fleet_device *least = NULL, *most = NULL;
    long double lowest = INFINITY, highest = -INFINITY;
    struct mean mean = {0};
    uint32_t model = 0;
    size_t count = 0;
    for (const struct fleet_device *each = fleet->devices; each < fleet->devices + fleet->count;
         each++) {
        if (!fleet_is_in_use(fleet, each))
            continue;
        mean_add(&mean, &each->device, &sheet->survey->dictionary.names);
        struct reading reading =
            reading_in(column, &each->device, &sheet->survey->dictionary.names);
        model = !count++ || each->device.model == model ? each->device.model : 0;
        if (reading.standing != ABSENT && reading.value < lowest) {
            lowest = reading.value;
            least = each;
        }
        if (reading.standing != ABSENT && reading.value > highest) {
            highest = reading.value;
            most = each;
        }
    }
    add_row(sheet,
            figure_format("mean of %zu%s", count, count < fleet->count ? " in use" : "").text,
            model, &mean);
    if (least && most && least != most) {
        add_device(sheet, "least: ", least);
        add_device(sheet, "most: ", most);
    }
    names_add(sheet->notes, text_of(FOLDED_NOTE));
}

void write_device_table(const struct page *page, const struct survey *survey, struct names *notes)
{
    const struct fleet *fleet = &survey->fleet;
    struct sheet sheet = {survey, notes, .table.title = "Devices"};
    size_t figures = 0;
    for (size_t i = 0; i < fleet->count; i++)
        mean_add(&sheet.all, &fleet->devices[i].device, &survey->dictionary.names);
    for (enum column column = BUSY; column < COLUMNS; column++)
        figures += sheet.all.counts[column];
    if (!figures)
        return;
    table_add_column(&sheet.table, "model", false);
    for (enum column column = BUSY; column < COLUMNS; column++)
        table_add_column(&sheet.table, columns[column].heading, column > POWER);
    if (fleet->count > page_rows(page, USUAL_DEVICES) && !page->shows_all)
        add_summary(&sheet);
    else
        for (size_t i = 0; i < fleet->count; i++)
            add_device(&sheet, "", &fleet->devices[i]);
    if (fleet->count > 1 && sheet.all.counts[ENERGY] > 1) {
        table_add_printable_row(&sheet.table, "total");
        table_mark_summary(&sheet.table);
        for (size_t i = 0; i <= ENERGY; i++)
            table_add_cell(&sheet.table, "");
        table_add_cell(
            &sheet.table,
            figure_marked(fleet->energy, figure_quantity(fleet->energy.value, text_of("J")), notes)
                .text);
    }
    putc('\n', page->out);
    table_finish(&sheet.table, page);
}

static void add_step(struct table *table, struct figure label, struct fleet_step step,
                     struct reading standing, struct names *notes)
{
    const uint64_t parts[] = {step.sum.busy_ns, step.sum.copying_ns, split_idle_ns(step.sum)};
    table_add_printable_row(table, label.text);
    table_add_cell(table, figure_duration((double)step.sum.time_ns / (double)step.count).text);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        table_add_cell(
            table,
            figure_marked(standing, figure_duration((double)parts[i] / (double)step.count), notes)
                .text);
    for (enum column column = BUSY; column <= IDLE; column++)
        table_add_cell(
            table, figure_marked(
                       standing,
                       figure_fixed((double)share_in(column, step.sum, standing).value, 1), notes)
                       .text);
}

void write_step_table(const struct page *page, const struct survey *survey, struct names *notes)
{
    static const char *const headings[] = {"time",  "busy",  "copying", "idle",
                                           "%busy", "%copy", "%idle"};
    const struct fleet *fleet = &survey->fleet;
    struct reading standing = fleet->step_standing;
    if (standing.standing == ABSENT)
        add_note(notes, string_format("No split of steps: %s.", standing.reason.bytes));
    if (!fleet->step_count)
        return;
    bool is_mean = fleet->all_steps.count > fleet->most_steps;
    struct table table = {.title = is_mean ? "Steps, per device" : "Steps"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    size_t shown = page->shows_all || fleet->step_count <= USUAL_STEPS ? fleet->step_count : 1;
    bool omits_first = fleet->usual_steps.count < fleet->all_steps.count;
    if (fleet->step_count > 1U + omits_first)
        add_step(&table,
                 figure_format("mean of %" PRIu64 "%s", fleet->most_steps - omits_first,
                               omits_first ? " after the first" : ""),
                 fleet->usual_steps, standing, notes);
    bool is_folded = shown < fleet->step_count;
    bool is_first_slowest = is_folded && !is_mean && fleet->slowest.step == fleet->steps->step;
    const char *role = is_first_slowest ? "first and slowest: " : is_folded ? "first: " : "";
    for (size_t i = 0; i < shown; i++)
        add_step(&table, figure_format("%sstep %" PRIu64, role, fleet->steps[i].step),
                 fleet->steps[i], standing, notes);
    if (is_mean || (shown < fleet->most_steps && !is_first_slowest))
        add_step(&table,
                 figure_format("slowest: step %" PRIu64 "%s%s", fleet->slowest.step,
                               survey->members > 1 ? ", " : "",
                               survey->members > 1 ? figure_member(fleet->slowest_at).text : ""),
                 (struct fleet_step){.count = 1, .sum = fleet->slowest.split}, standing, notes);
    putc('\n', page->out);
    table_finish(&table, page);
}
