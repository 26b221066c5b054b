/* The text report's table of what was sampled on devices, and of the formulas over that. */
#include "analysis/regions/formulas.h"
#include "reader/memory.h"
#include "report/devices.h"
#include "report/metrics.h"
#include "report/sections.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 16 };

enum form { DERIVED, LEVEL, TOTAL };

/* One metric or formula, over devices. */
struct line {
    enum form form;
    uint32_t name, unit;
    struct reading sum;
    size_t count;
    long double ns; /* NaN if unknown */
    double minimum, maximum;
};

struct lines_by_name {
    struct line *items;
    size_t count;
    struct map by_name;
};

static void add_line(struct lines_by_name *lines, struct line more)
{
    uint64_t key = map_pair(more.form, more.name);
    uint32_t found = lines->items ? map_get(&lines->by_name, key) : 0;
    if (!found) {
        more.count = more.sum.standing != ABSENT;
        *APPEND(lines->items, lines->count) = more;
        map_set(&lines->by_name, key, (uint32_t)lines->count);
    } else if (more.sum.standing != ABSENT) {
        struct line *line = &lines->items[found - 1];
        reading_add(&line->sum, more.sum, &line->count);
        line->ns += more.ns;
        line->minimum = fmin(line->minimum, more.minimum);
        line->maximum = fmax(line->maximum, more.maximum);
    }
}

static void add_formulas(struct lines_by_name *lines, const struct device *device,
                         const struct dictionary *dictionary, struct names *notes)
{
    for (size_t i = 0; i < dictionary->formula_count; i++) {
        const struct formula *formula = &dictionary->formulas[i];
        struct line line = {DERIVED, formula->name, formula->unit, .minimum = NAN, .maximum = NAN};
        if (!device_formula(device, dictionary, formula, &line.sum))
            continue;
        if (line.sum.standing != ABSENT)
            line.minimum = line.maximum = (double)line.sum.value;
        add_line(lines, line);
        note_formula(notes, dictionary, formula);
    }
}

static void add_sensors(struct lines_by_name *lines, const struct device *device,
                        const struct dictionary *dictionary, bool shows_all, struct names *notes)
{
    for (size_t i = 0; i < device->sensor_count; i++) {
        const struct sensor *sensor = &device->sensors[i];
        bool is_energy = text_is(names_text(&dictionary->names, sensor->name), "energy");
        if (sensor->reading.standing == ABSENT || (is_energy && !shows_all))
            continue;
        if (!shows_all && source_is_input(dictionary, sensor->source))
            names_add(notes, text_of(INPUTS_NOTE));
        else
            add_line(lines, (struct line){sensor->is_level ? LEVEL : TOTAL, sensor->name,
                                          sensor->unit, sensor->reading,
                                          .ns = sensor->ns ? (long double)sensor->ns : NAN,
                                          .minimum = sensor->minimum, .maximum = sensor->maximum});
    }
}

static void add_row(struct table *table, const char *prefix, const struct line *line,
                    const struct names *names, struct names *notes)
{
    bool is_total = line->form == TOTAL,
         has_range = line->form == LEVEL || (!is_total && line->count > 1);
    long double mean = line->sum.value / larger(line->count, 1);
    const struct {
        bool is_shown;
        long double value;
    } cells[] = {{!is_total, mean},
                 {has_range, line->minimum},
                 {has_range, line->maximum},
                 {is_total, mean},
                 {is_total && line->ns > 0, line->sum.value * 1e9 / fmaxl(line->ns, 1)}};
    char *name = text_printable(names_text(names, line->name));
    char *label = string_format("%s%s%s", prefix, *prefix ? "/" : "", name);
    table_add_printable_row(table, label);
    free(label);
    free(name);
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        struct figure figure = figure_quantity(cells[i].value, names_text(names, line->unit));
        table_add_cell(table,
                       cells[i].is_shown ? figure_marked(line->sum, figure, notes).text : "");
    }
}

/* Formulas are always shown. What stayed at zero, or is shown above, is the first to be folded. */
static void add_rows(struct table *table, const char *prefix, const struct lines_by_name *lines,
                     bool shows_all, const struct names *names, struct names *notes)
{
    bool folds = !shows_all && lines->count > USUAL_ROWS + 1;
    size_t shown = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const struct line *line = &lines->items[i];
        bool says_little =
            line->sum.value == 0 || is_in_device_table(names_text(names, line->name));
        if (folds && line->form != DERIVED && (shown >= USUAL_ROWS || says_little))
            continue;
        add_row(table, prefix, line, names, notes);
        shown++;
    }
    if (shown < lines->count) {
        table_add_printable_row(table, figure_format("%zu more", lines->count - shown).text);
        table_mark_summary(table);
        names_add(notes, text_of(FOLDED_NOTE));
    }
}

static void add_devices(struct table *table, const struct page *page, const struct survey *survey,
                        const struct fleet_device **devices, size_t count, struct names *notes)
{
    struct lines_by_name lines = {0};
    for (size_t i = 0; i < count; i++)
        add_formulas(&lines, &devices[i]->device, &survey->dictionary, notes);
    for (size_t i = 0; i < count; i++)
        add_sensors(&lines, &devices[i]->device, &survey->dictionary, page->shows_all, notes);
    char *label = count == 1 ? device_label(survey, *devices) : NULL;
    add_rows(table, label ? label : "", &lines, page->shows_all, &survey->dictionary.names, notes);
    free(label);
    free(lines.items);
    map_free(&lines.by_name);
}

void write_sensor_table(const struct page *page, const struct survey *survey, struct names *notes)
{
    static const char *const headings[] = {"mean", "min", "max", "total", "per second"};
    const struct fleet *fleet = &survey->fleet;
    size_t sensors = 0;
    for (size_t i = 0; i < fleet->count; i++)
        sensors += fleet->devices[i].device.sensor_count;
    bool shows_each = page->shows_all || sensors <= USUAL_ROWS;
    const struct fleet_device **shown = allocate(fleet->count, sizeof(struct fleet_device *));
    size_t count = 0;
    for (size_t i = 0; i < fleet->count; i++)
        if (shows_each || fleet_is_in_use(fleet, &fleet->devices[i]))
            shown[count++] = &fleet->devices[i];
    if (count < fleet->count)
        names_add(notes, text_of("--all shows the samples of the devices that ran no work."));
    size_t together = shows_each ? 1 : count;
    struct table table = {.title = together == 1          ? "Device samples"
                                   : count < fleet->count ? "Device samples, per device in use"
                                                          : "Device samples, per device"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    for (size_t i = 0; i < count; i += together)
        add_devices(&table, page, survey, &shown[i], together, notes);
    free(shown);
    if (table.row_count)
        putc('\n', page->out);
    table_finish(&table, page);
}
