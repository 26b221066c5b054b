#include "report/json_devices.h"

#include "analysis/regions/formulas.h"
#include "analysis/sampling/demangle.h"
#include "report/json_process.h"

#include <math.h>

static void write_name(struct json *json, const char *key, const struct dictionary *dictionary,
                       uint32_t name)
{
    json_text_or_null(json, key, names_text(&dictionary->names, name));
}

static struct text formula_name(const struct dictionary *dictionary, const struct formula *formula)
{
    return names_text(&dictionary->names, formula->name);
}

void json_region_counters(struct json *json, const struct process *process, const struct row *row)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    for (size_t i = 0; i < process->work.region_metric_count; i++) {
        uint32_t metric = process->work.region_metrics[i];
        json_reading(json, metric_name(dictionary, metric),
                     comparison_reading(row, dictionary, metric));
    }
}

void json_device_units(struct json *json, const struct process *process)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    for (size_t i = 0; i < process->work.region_metric_count; i++) {
        uint32_t metric = process->work.region_metrics[i];
        json_key(json, metric_name(dictionary, metric));
        write_name(json, NULL, dictionary, dictionary->metrics[metric].unit);
    }
}

static void write_use(struct json *json, const char *key, const struct device_use *use)
{
    if (!use->is_traced) {
        json_null(json, key);
        return;
    }
    json_open(json, key, '{');
    json_count(json, "time_ns", device_use_ns(use));
    json_count(json, "kernels", use->calls[KERNELS]);
    json_count(json, "kernel_ns", use->ns[KERNELS]);
    json_count(json, "copies", use->calls[COPIES]);
    json_count(json, "copy_ns", use->ns[COPIES]);
    json_count(json, "fills", use->calls[FILLS]);
    json_count(json, "fill_ns", use->ns[FILLS]);
    json_standing(json, device_time_reading(use));
    json_close(json, '}');
}

void json_region_derived(struct json *json, const struct process *process, const struct row *row)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    if (process->formula_count) {
        json_open(json, "formulas", '{');
        for (size_t i = 0; i < process->formula_count; i++) {
            const struct formula *formula = &dictionary->formulas[process->formulas[i]];
            if (formula_applies(formula, dictionary, IN_REGIONS))
                json_reading(json, formula_name(dictionary, formula),
                             formula_in_region(formula, dictionary, row));
        }
        json_close(json, '}');
    }
    if (process->devices.count || row->device.is_traced) {
        write_use(json, "device", &row->device);
        json_reading(json, text_of("energy"), energy_reading(&row->device));
    }
}

/* The sums of a run's work, or of one process's. */
struct work_list {
    const struct work_table *table;
    const struct dictionary *dictionary;
    const struct profile *profile; /* null for a run */
    long double traced_ns;
    const char *doubt;
};

static void write_counters(struct json *json, const struct work *work,
                           const struct dictionary *dictionary)
{
    bool is_kernel = work_class_of(work->category) == KERNELS;
    json_open(json, "metrics", '{');
    for (uint32_t i = 0; i < dictionary->metric_count; i++)
        if (is_kernel ? dictionary->metrics[i].is_in_kernels : row_find(&work->counters, i) != NULL)
            json_reading(json, metric_name(dictionary, i), work_counter(work, dictionary, i, 1));
    json_close(json, '}');
    if (!is_kernel)
        return;
    json_open(json, "formulas", '{');
    for (size_t i = 0; i < dictionary->formula_count; i++) {
        const struct formula *formula = &dictionary->formulas[i];
        if (formula_applies(formula, dictionary, IN_KERNELS))
            json_reading(json, formula_name(dictionary, formula),
                         work_formula(work, dictionary, formula, 1));
    }
    json_close(json, '}');
}

static void write_work(struct json *json, const struct work_list *list, const struct work *work)
{
    struct text symbol = names_text(&list->dictionary->names, work->symbol);
    json_line(json);
    json_open(json, NULL, '{');
    json_text(json, "name", demangled(symbol));
    if (work_class_of(work->category) == KERNELS)
        json_text(json, "symbol", symbol);
    json_word(json, "category", category_name(work->category));
    if (list->profile) {
        const struct profile_object *device = profile_object(list->profile, work->device);
        json_text_or_null(json, "device", device ? device->name : text_of(""));
    }
    long double if_timed = work->calls ? 1 : NAN;
    json_number(json, "calls", if_timed * work->calls);
    json_number(json, "time_ns", if_timed * work->time_ns);
    json_number(json, "min_ns", if_timed * work->min_ns);
    json_number(json, "max_ns", if_timed * work->max_ns);
    json_number(json, "share", if_timed * work->time_ns / list->traced_ns);
    if (work_class_of(work->category) != KERNELS) {
        json_number(json, "bytes", work_bytes(work));
        json_number(json, "bytes_per_second", work_bytes_per_second(work));
    }
    json_standing(json, work_standing(work, list->doubt));
    write_counters(json, work, list->dictionary);
    json_close(json, '}');
}

static void write_work_list(struct json *json, const struct work_list *list)
{
    for (int wants_kernels = 1; wants_kernels >= 0; wants_kernels--) {
        json_open(json, wants_kernels ? "kernels" : "copies", '[');
        for (size_t i = 0; i < list->table->count; i++)
            if ((work_class_of(list->table->items[i].category) == KERNELS) == wants_kernels)
                write_work(json, list, &list->table->items[i]);
        json_close(json, ']');
    }
}

static void write_split(struct json *json, struct split split, bool is_known)
{
    long double if_known = is_known ? 1 : NAN;
    json_number(json, "time_ns", if_known * split.time_ns);
    json_number(json, "busy_ns", if_known * split.busy_ns);
    json_number(json, "copying_ns", if_known * split.copying_ns);
    json_number(json, "idle_ns", if_known * split_idle_ns(split));
}

static void write_step(struct json *json, const char *key, const struct step_split *step)
{
    json_open(json, key, '{');
    json_count(json, "step", step->step);
    write_split(json, step->split, true);
    json_close(json, '}');
}

static void write_steps(struct json *json, const struct step_splits *steps)
{
    bool is_known = steps->standing.standing != ABSENT;
    json_line(json);
    json_open(json, "steps", '{');
    json_standing(json, steps->standing);
    json_count(json, "count", is_known ? steps->count : 0);
    write_split(json, steps->sum, is_known);
    if (is_known)
        write_step(json, "slowest", &steps->slowest);
    else
        json_null(json, "slowest");
    json_open(json, "each", '[');
    for (size_t i = 0; is_known && i < steps->listed_count; i++) {
        json_line(json);
        write_step(json, NULL, &steps->listed[i]);
    }
    json_close(json, ']');
    json_close(json, '}');
}

void json_formulas(struct json *json, const struct dictionary *dictionary, formula_finder *find,
                   const void *subject)
{
    json_open(json, "formulas", '{');
    for (size_t i = 0; i < dictionary->formula_count; i++) {
        struct reading reading;
        if (find(subject, dictionary, &dictionary->formulas[i], &reading))
            json_reading(json, formula_name(dictionary, &dictionary->formulas[i]), reading);
    }
    json_close(json, '}');
}

static void write_sensors(struct json *json, const struct device *device,
                          const struct dictionary *dictionary)
{
    json_open(json, "metrics", '{');
    for (size_t i = 0; i < device->sensor_count; i++) {
        const struct sensor *sensor = &device->sensors[i];
        bool is_known = sensor->reading.standing != ABSENT;
        json_line(json);
        json_key(json, names_text(&dictionary->names, sensor->name));
        json_open(json, NULL, '{');
        json_number(json, "value", is_known ? sensor->reading.value : NAN);
        json_standing(json, sensor->reading);
        write_name(json, "unit", dictionary, sensor->unit);
        if (is_known)
            json_number(json, "duration_ns",
                        sensor->ns || !stretch_ns(sensor->sampled) ? (long double)sensor->ns : NAN);
        if (is_known && sensor->is_level) {
            json_number(json, "min", sensor->minimum);
            json_number(json, "max", sensor->maximum);
        }
        json_close(json, '}');
    }
    json_close(json, '}');
    json_formulas(json, dictionary, device_formula, device);
}

/* Leaves the object open. */
static void open_device(struct json *json, const struct device *device,
                        const struct dictionary *dictionary)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_text(json, "name", names_text(&dictionary->names, device->name));
    write_name(json, "model", dictionary, device->model);
    write_name(json, "uuid", dictionary, device->uuid);
    write_name(json, "parent_uuid", dictionary, device->parent_uuid);
    json_line(json);
    write_use(json, "work", &device->use);
    json_open(json, "split", '{');
    json_standing(json, device->standing);
    write_split(json, device->split, device->standing.standing != ABSENT);
    json_close(json, '}');
    json_line(json);
    json_reading(json, text_of("energy"), device->energy.reading);
    json_reading(json, text_of("mean_power"), device_mean_power(device, &dictionary->names));
    write_sensors(json, device, dictionary);
}

static void write_formulas(struct json *json, const struct process *process)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    json_open(json, "formulas", '{');
    for (size_t i = 0; i < process->formula_count; i++) {
        const struct formula *formula = &dictionary->formulas[process->formulas[i]];
        json_line(json);
        json_key(json, formula_name(dictionary, formula));
        json_open(json, NULL, '{');
        write_name(json, "formula", dictionary, formula->text);
        write_name(json, "unit", dictionary, formula->unit);
        write_name(json, "help", dictionary, formula->help);
        json_close(json, '}');
    }
    json_close(json, '}');
}

void json_process_devices(struct json *json, const struct process *process)
{
    const struct dictionary *dictionary = process->calls.dictionary;
    long double traced_ns = process_traced_ns(process);
    json_line(json);
    write_formulas(json, process);
    json_number(json, "traced_ns", process->calls.device_defaults.is_traced ? traced_ns : NAN);
    json_bool(json, "windowed", process->has_windows);
    write_work_list(json, &(struct work_list){&process->work, dictionary, process->profile,
                                              traced_ns, process->doubt});
    json_open(json, "devices", '[');
    for (size_t i = 0; i < process->devices.count; i++) {
        const struct device *device = &process->devices.items[i];
        open_device(json, device, dictionary);
        json_reading(json, text_of("own_energy"), device->charged);
        write_steps(json, &device->steps);
        json_close(json, '}');
    }
    json_close(json, ']');
    if (process->devices.count) {
        json_line(json);
        json_reading(json, text_of("energy"), process->energy);
        json_reading(json, text_of("energy_outside_regions"), process->outside_energy);
        json_reading(json, text_of("energy_unattributed"), process->unattributed_energy);
    }
}

void json_run_devices(struct json *json, const struct survey *survey)
{
    const struct fleet *fleet = &survey->fleet;
    json_line(json);
    write_work_list(json, &(struct work_list){&fleet->work, &survey->dictionary, NULL,
                                              fleet->traced_ns, fleet->doubt});
    json_open(json, "devices", '[');
    for (size_t i = 0; i < fleet->count; i++) {
        open_device(json, &fleet->devices[i].device, &survey->dictionary);
        json_line(json);
        json_members(json, fleet->devices[i].members, fleet->devices[i].member_count);
        json_text(json, "host", names_text(&survey->dictionary.names, fleet->devices[i].host));
        json_close(json, '}');
    }
    json_close(json, ']');
    if (fleet->count)
        json_reading(json, text_of("energy"), fleet->energy);
}
