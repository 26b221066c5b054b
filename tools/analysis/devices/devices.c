#include "analysis/devices/devices.h"

#include "analysis/regions/formulas.h"
#include "reader/memory.h"

#include <float.h>
#include <math.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

/* Time and memory grow with devices times metrics, and with devices times regions. */
enum { DEVICE_LIMIT = 256 };

struct names backends_with_devices(const struct profile *profile)
{
    struct names backends = {0};
    for (size_t i = 0; i < profile->object_count; i++)
        if (text_is(profile->objects[i].type, "device"))
            names_add(&backends, profile->objects[i].backend);
    return backends;
}

bool is_metric_of_devices(const struct profile_metric *metric, const struct names *backends)
{
    return metric->scope == PMTAP_OF_DEVICE && names_find(backends, metric->backend);
}

static uint32_t number_of(struct names *names, struct text text)
{
    return text.length ? names_add(names, text) : 0;
}

/* The reason is kept in the run's names, since a sensor outlives its profile. */
static struct sensor sensor_of(const struct profile_metric *metric, struct dictionary *dictionary)
{
    struct names *names = &dictionary->names;
    struct text reason = metric->reason;
    if (!reason.length)
        reason =
            text_of(metric->status < 0 ? "its backend gave no reason" : "its backend estimates it");
    struct sensor sensor = {
        .name = names_add(names, metric->name),
        .source = dictionary_source(dictionary, metric->backend, metric->name),
        .unit = number_of(names, metric->unit),
        .metric = metric->id,
        .is_level = metric->kind == PMTAP_METRIC_GAUGE,
        .reading = reading_measured(0),
    };
    if (metric->status) {
        sensor.reading.standing = metric->status < 0 ? ABSENT : ESTIMATED;
        sensor.reading.reason = names_text(names, names_add(names, reason));
    }
    return sensor;
}

static struct sensor sampled(const struct series *series, const struct profile_metric *metric,
                             struct dictionary *dictionary)
{
    struct sensor sensor = sensor_of(metric, dictionary);
    sensor.reading.value = series->is_level ? series->sum / series->count : series->sum;
    sensor.minimum = series->minimum;
    sensor.maximum = series->maximum;
    sensor.sampled = (struct stretch){series->first_ns, series->last_ns};
    sensor.spans_gaps = metric->kind == PMTAP_METRIC_CUMULATIVE;
    sensor.ns = stretch_ns(sensor.sampled);
    if (metric->kind == PMTAP_METRIC_CUMULATIVE && series->count < 2)
        sensor.reading = reading_absent("it was sampled only once");
    if (!(fabsl(sensor.reading.value) <= DBL_MAX))
        sensor.reading = reading_absent("the sum is too large to hold");
    return sensor;
}

/* `named` has each sensor of each device, by name. */
static void add_sensor(struct device *device, struct sensor sensor, struct map *named)
{
    if (map_get(named, map_pair(device->id, sensor.name)))
        return;
    map_set(named, map_pair(device->id, sensor.name), 1);
    *APPEND(device->sensors, device->sensor_count) = sensor;
}

static void add_absent_sensors(struct device *device, const struct profile *profile,
                               struct dictionary *dictionary, struct map *named)
{
    const struct profile_object *object = profile_object(profile, device->id);
    for (size_t i = 0; i < profile->metric_count; i++) {
        const struct profile_metric *metric = &profile->metrics[i];
        if (metric->status >= 0 || metric->scope != PMTAP_OF_DEVICE ||
            !text_equal(metric->backend, object->backend))
            continue;
        struct text which = profile_attribute(metric->attributes, "device");
        if (!which.length || text_equal(which, object->name) ||
            text_equal(which, names_text(&dictionary->names, device->uuid)))
            add_sensor(device, sensor_of(metric, dictionary), named);
    }
}

const struct sensor *device_sensor(const struct device *device, const struct names *names,
                                   const char *name)
{
    uint32_t number = names_find(names, text_of(name));
    for (size_t i = 0; i < device->sensor_count; i++)
        if (device->sensors[i].name == number)
            return &device->sensors[i];
    return NULL;
}

static bool is_usable(const struct sensor *sensor)
{
    return sensor && sensor->reading.standing != ABSENT && sensor->reading.value > 0 &&
           stretch_ns(sensor->sampled);
}

/* A device's meter moves in steps, so it may stand still through a short run. */
static void find_energy(struct device *device, const struct names *names)
{
    const struct sensor *energy = device_sensor(device, names, "energy");
    const struct sensor *power = device_sensor(device, names, "power");
    if (is_usable(energy) && !energy->is_level) {
        device->energy = *energy;
    } else if (is_usable(power) && power->is_level) {
        device->energy = *power;
        device->energy.is_level = false;
        device->energy.reading = reading_doubted(
            reading_measured(power->reading.value * stretch_ns(power->sampled) / 1e9),
            "integrated from samples of power");
        device->is_energy_from_power = true;
    } else if (energy && energy->reading.standing == ABSENT) {
        device->energy.reading = energy->reading;
    } else {
        device->energy.reading =
            reading_absent(energy || power ? "it was sampled for too short a time"
                                           : "neither energy nor power was sampled");
    }
}

static void add_series(struct device *device, const struct series *series,
                       const struct profile *profile, struct dictionary *dictionary,
                       struct map *named)
{
    enum work_class class = work_class_of(series->category);
    if (series->kind == PMTAP_NODE_SAMPLE) {
        add_sensor(device, sampled(series, profile_metric(profile, series->metric), dictionary),
                   named);
    } else if (class != WORK_CLASSES) {
        struct device_use use = {.is_traced = true};
        use.calls[class] = series->count;
        use.ns[class] = whole_ns(series->sum);
        device_use_add(&device->use, &use);
        device->last_work_ns = larger(device->last_work_ns, series->last_ns);
    }
}

static int in_order_of_definition(const void *a, const void *b)
{
    return ORDER(((const struct sensor *)a)->metric, ((const struct sensor *)b)->metric);
}

static void find_whole(struct device_list *devices, struct device *part)
{
    for (struct device *whole = devices->items; whole < devices->items + devices->count; whole++) {
        if (whole == part || whole->uuid != part->parent_uuid)
            continue;
        part->whole = whole->id;
        part->energy.reading = reading_absent("only the whole device has a meter");
        device_use_add(&whole->use_of_parts, &part->use);
        return;
    }
}

struct device_list devices_of_process(const struct profile *profile,
                                      const struct series_table *series,
                                      struct dictionary *dictionary)
{
    struct device_list devices = {0};
    struct names *names = &dictionary->names;
    struct map by_id = {0}, named = {0};
    for (size_t i = 0; i < profile->object_count && devices.count < DEVICE_LIMIT; i++) {
        const struct profile_object *object = &profile->objects[i];
        if (!text_is(object->type, "device") || profile_object(profile, object->id) != object)
            continue;
        *APPEND(devices.items, devices.count) = (struct device){
            .id = object->id,
            .name = names_add(names, object->name),
            .model = number_of(names, profile_attribute(object->attributes, "model")),
            .uuid = number_of(names, profile_attribute(object->attributes, "uuid")),
            .parent_uuid = number_of(names, profile_attribute(object->attributes, "parent_uuid")),
        };
        map_set(&by_id, object->id, (uint32_t)devices.count);
    }
    for (size_t i = 0; devices.count && i < series->count; i++) {
        uint32_t found = series->items[i].device ? map_get(&by_id, series->items[i].device) : 0;
        if (found)
            add_series(&devices.items[found - 1], &series->items[i], profile, dictionary, &named);
    }
    for (size_t i = 0; i < devices.count; i++) {
        add_absent_sensors(&devices.items[i], profile, dictionary, &named);
        array_sort(devices.items[i].sensors, devices.items[i].sensor_count, sizeof(struct sensor),
                   in_order_of_definition);
        find_energy(&devices.items[i], names);
    }
    for (size_t i = 0; i < devices.count; i++)
        if (devices.items[i].parent_uuid && devices.items[i].energy.reading.standing == ABSENT)
            find_whole(&devices, &devices.items[i]);
    map_free(&by_id);
    map_free(&named);
    return devices;
}

void device_free(struct device *device)
{
    free(device->sensors);
    free(device->steps.listed);
}

void devices_free(struct device_list *devices)
{
    for (size_t i = 0; i < devices->count; i++)
        device_free(&devices->items[i]);
    free(devices->items);
}

bool device_ran_work(const struct device *device)
{
    return device->use.is_traced;
}

bool device_has_load(const struct device *device)
{
    return device->use.is_traced || device->use_of_parts.is_traced;
}

void split_add(struct split *into, struct split more)
{
    into->time_ns = capped_sum(into->time_ns, more.time_ns);
    into->busy_ns = capped_sum(into->busy_ns, more.busy_ns);
    into->copying_ns = capped_sum(into->copying_ns, more.copying_ns);
}

struct split split_since(struct split now, struct split before)
{
    return (struct split){capped_difference(now.time_ns, before.time_ns),
                          capped_difference(now.busy_ns, before.busy_ns),
                          capped_difference(now.copying_ns, before.copying_ns)};
}

uint64_t split_idle_ns(struct split split)
{
    return capped_difference(split.time_ns, capped_sum(split.busy_ns, split.copying_ns));
}

void split_clamp(struct split *split)
{
    if (split->busy_ns > split->time_ns)
        split->busy_ns = split->time_ns;
    if (split->copying_ns > split->time_ns - split->busy_ns)
        split->copying_ns = split->time_ns - split->busy_ns;
}

struct reading device_mean_power(const struct device *device, const struct names *names)
{
    const struct sensor *power = device_sensor(device, names, "power");
    struct reading mean = device->energy.reading;
    if (power && mean.standing == ABSENT)
        return power->reading;
    if (mean.standing != ABSENT)
        mean.value = mean.value * 1e9 / stretch_ns(device->energy.sampled);
    return mean;
}

static const struct sensor *sensor_from(const struct device *device, uint32_t source)
{
    for (size_t i = 0; i < device->sensor_count; i++)
        if (device->sensors[i].source == source)
            return &device->sensors[i];
    return NULL;
}

static bool find_in_device(const void *device, uint32_t source, struct reading *reading)
{
    const struct sensor *sensor = sensor_from(device, source);
    if (sensor)
        *reading = sensor->reading;
    return sensor;
}

bool device_formula(const void *device, const struct dictionary *dictionary,
                    const struct formula *formula, struct reading *reading)
{
    for (size_t i = 0; i < formula->input_count; i++) {
        const struct sensor *sensor = sensor_from(device, formula->inputs[i].source);
        if (sensor && sensor->reading.standing != ABSENT) {
            *reading =
                formula_reading(formula, dictionary, find_in_device, device, (double)sensor->ns);
            return true;
        }
    }
    return false;
}
