/* The CSV tables of kernels, of devices and of steps. */
#include "analysis/regions/formulas.h"
#include "analysis/sampling/demangle.h"
#include "reader/memory.h"
#include "report/csv.h"
#include "report/escape.h"

#include <math.h>

static void write_name(FILE *out, const struct survey *survey, uint32_t name)
{
    csv_text(out, names_text(&survey->dictionary.names, name));
}

static void find_kernel_columns(struct csv *csv, const struct survey *survey)
{
    const struct dictionary *dictionary = &survey->dictionary;
    for (uint32_t i = 0; i < dictionary->metric_count; i++)
        if (dictionary->metrics[i].is_in_kernels)
            names_add(&csv->metrics, metric_name(dictionary, i));
    for (size_t i = 0; i < dictionary->formula_count; i++)
        if (formula_applies(&dictionary->formulas[i], dictionary, IN_KERNELS))
            names_add(&csv->formulas, names_text(&dictionary->names, dictionary->formulas[i].name));
}

static void write_counters(const struct csv *csv, const struct dictionary *dictionary,
                           const struct work *work)
{
    for (size_t i = 0; i < csv->metrics.count; i++) {
        uint32_t found = metric_named(dictionary, csv->metrics.texts[i]);
        csv_reading(csv->out,
                    found ? work_counter(work, dictionary, found - 1, 1) : reading_absent(""));
    }
    for (size_t i = 0; i < csv->formulas.count; i++) {
        const struct formula *formula = formula_named(dictionary, csv->formulas.texts[i]);
        csv_reading(csv->out,
                    formula ? work_formula(work, dictionary, formula, 1) : reading_absent(""));
    }
}

static void write_kernels(const struct csv *csv, const struct survey *survey)
{
    const struct process *process = &survey->process;
    for (size_t i = 0; i < process->work.count; i++) {
        const struct work *work = &process->work.items[i];
        const struct profile_object *device = profile_object(process->profile, work->device);
        csv_start_row(csv->out, survey);
        csv_text(csv->out, device ? device->name : text_of(""));
        csv_text(csv->out, text_of(category_name(work->category)));
        csv_text(csv->out, demangled(names_text(&survey->dictionary.names, work->symbol)));
        write_name(csv->out, survey, work->symbol);
        const long double figures[] = {work->calls,
                                       work->time_ns,
                                       work->min_ns,
                                       work->max_ns,
                                       work->time_ns / process_traced_ns(process),
                                       work_bytes(work)};
        for (size_t n = 0; n < COUNT_OF(figures); n++)
            csv_number(csv->out, work->calls ? figures[n] : NAN);
        csv_text(csv->out, text_of(standing_name(work_standing(work, process->doubt).standing)));
        write_counters(csv, &survey->dictionary, work);
        putc('\n', csv->out);
    }
}

const struct csv_table csv_kernels = {
    CSV_PROCESS_HEADINGS
    ",device,category,name,symbol,calls,time_ns,min_ns,max_ns,share,bytes,status",
    find_kernel_columns, .write_process = write_kernels};

static void write_split(FILE *out, struct split split, struct reading standing)
{
    const uint64_t figures[] = {split.time_ns, split.busy_ns, split.copying_ns,
                                split_idle_ns(split)};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        csv_number(out, standing.standing == ABSENT ? NAN : (long double)figures[i]);
    csv_text(out, text_of(standing_name(standing.standing)));
}

void csv_find_formulas(struct csv *csv, const struct dictionary *dictionary, formula_finder *find,
                       const void *subject)
{
    for (size_t i = 0; i < dictionary->formula_count; i++)
        if (find(subject, dictionary, &dictionary->formulas[i], &(struct reading){0}))
            names_add(&csv->formulas, names_text(&dictionary->names, dictionary->formulas[i].name));
}

void csv_formulas(const struct csv *csv, const struct dictionary *dictionary, formula_finder *find,
                  const void *subject)
{
    for (size_t i = 0; i < csv->formulas.count; i++) {
        const struct formula *formula = formula_named(dictionary, csv->formulas.texts[i]);
        struct reading reading = reading_absent("");
        if (formula)
            find(subject, dictionary, formula, &reading);
        csv_reading(csv->out, reading);
    }
}

static void find_device_columns(struct csv *csv, const struct survey *survey)
{
    const struct dictionary *dictionary = &survey->dictionary;
    for (size_t i = 0; i < survey->fleet.count; i++) {
        const struct device *device = &survey->fleet.devices[i].device;
        for (size_t n = 0; n < device->sensor_count; n++)
            names_add(&csv->metrics, names_text(&dictionary->names, device->sensors[n].name));
        csv_find_formulas(csv, dictionary, device_formula, device);
    }
}

static void write_sensors(const struct csv *csv, const struct dictionary *dictionary,
                          const struct device *device)
{
    for (size_t i = 0; i < csv->metrics.count; i++) {
        const struct sensor *sensor =
            device_sensor(device, &dictionary->names, csv->metrics.texts[i].bytes);
        csv_reading(csv->out, sensor ? sensor->reading : reading_absent(""));
    }
    csv_formulas(csv, dictionary, device_formula, device);
}

static void write_devices(const struct csv *csv, const struct survey *survey)
{
    for (size_t i = 0; i < survey->fleet.count; i++) {
        const struct device *device = &survey->fleet.devices[i].device;
        const uint32_t names[] = {survey->fleet.devices[i].host, device->name, device->model,
                                  device->uuid};
        write_csv_field(csv->out, survey->run->id);
        for (size_t n = 0; n < COUNT_OF(names); n++)
            write_name(csv->out, survey, names[n]);
        write_split(csv->out, device->split, device->standing);
        csv_reading(csv->out, device->energy.reading);
        write_sensors(csv, &survey->dictionary, device);
        putc('\n', csv->out);
    }
}

const struct csv_table csv_devices = {
    "run,host,device,model,uuid,time_ns,busy_ns,copying_ns,idle_ns,status,joules,joules_status",
    find_device_columns, .write_run = write_devices};

static void write_steps(const struct csv *csv, const struct survey *survey)
{
    const struct device_list *devices = &survey->process.devices;
    for (size_t i = 0; i < devices->count; i++) {
        const struct step_splits *steps = &devices->items[i].steps;
        for (size_t n = 0; n < steps->listed_count; n++) {
            csv_start_row(csv->out, survey);
            write_name(csv->out, survey, devices->items[i].name);
            csv_number(csv->out, steps->listed[n].step);
            write_split(csv->out, steps->listed[n].split, steps->standing);
            putc('\n', csv->out);
        }
    }
}

const struct csv_table csv_steps = {CSV_PROCESS_HEADINGS
                                    ",device,step,time_ns,busy_ns,copying_ns,idle_ns,status",
                                    .write_process = write_steps};
