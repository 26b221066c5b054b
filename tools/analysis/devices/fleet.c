#include "analysis/devices/fleet.h"

#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

static bool is_same_member(struct member a, struct member b)
{
    return a.rank == b.rank && a.pid == b.pid;
}

/* Without a uuid, a device is one process's alone. */
static void add_view(struct fleet *fleet, const struct process *process, struct device view,
                     uint32_t host, struct member member)
{
    const uint64_t key[] = {host, view.uuid, view.uuid ? 0 : fleet->processes,
                            view.uuid ? 0 : view.id};
    uint32_t number = names_add(&fleet->keys, (struct text){(const char *)key, sizeof key});
    if (number > fleet->count)
        APPEND(fleet->devices, fleet->count)->host = host;
    struct fleet_device *shared = &fleet->devices[number - 1];
    if (!shared->member_count || !is_same_member(shared->members[shared->member_count - 1], member))
        *APPEND(shared->members, shared->member_count) = member;

    const struct sensor *sensors = view.sensors;
    view.sensors = allocate(view.sensor_count, sizeof *sensors);
    for (size_t i = 0; i < view.sensor_count; i++)
        view.sensors[i] = sensors[i];
    view.steps = (struct step_splits){0};
    size_t count = shared->views.count;
    uint64_t start_ns = process->profile->process.start.ns;
    *APPEND(shared->lives, count) =
        (struct stretch){start_ns, capped_sum(start_ns, process->wall_ns)};
    *APPEND(shared->views.items, shared->views.count) = view;
}

static void add_steps(struct fleet *fleet, const struct step_splits *steps, struct member member)
{
    if (steps->standing.standing == ABSENT) {
        if (!fleet->all_steps.count)
            fleet->step_standing = steps->standing;
        return;
    }
    if (!fleet->all_steps.count || steps->standing.standing == ESTIMATED)
        fleet->step_standing = steps->standing;
    if (!fleet->all_steps.count || steps->slowest.split.time_ns > fleet->slowest.split.time_ns) {
        fleet->slowest = steps->slowest;
        fleet->slowest_at = member;
    }
    fleet->most_steps = larger(fleet->most_steps, steps->count);
    fleet->all_steps.count += steps->count;
    split_add(&fleet->all_steps.sum, steps->sum);
    for (size_t i = 0; i < steps->listed_count; i++) {
        uint64_t number = steps->listed[i].step;
        if (!map_get(&fleet->steps_by_number, number)) {
            APPEND(fleet->steps, fleet->step_count)->step = number;
            map_set(&fleet->steps_by_number, number, (uint32_t)fleet->step_count);
        }
        struct fleet_step *step = &fleet->steps[map_get(&fleet->steps_by_number, number) - 1];
        step->count++;
        split_add(&step->sum, steps->listed[i].split);
    }
}

/* A rank's helpers run beside it, so only the longest of them adds to the time. */
static void add_work(struct fleet *fleet, const struct process *process, struct member member)
{
    if (!fleet->working_members || !is_same_member(fleet->latest, member)) {
        fleet->working_members++;
        fleet->latest = member;
        fleet->latest_traced_ns = 0;
    }
    long double traced_ns = process_traced_ns(process);
    if (!(traced_ns <= fleet->latest_traced_ns)) {
        fleet->traced_ns += traced_ns - fleet->latest_traced_ns;
        fleet->latest_traced_ns = traced_ns;
    }
    work_merge(&fleet->work, &process->work);
    if (!fleet->doubt)
        fleet->doubt = process->doubt;
}

static void add_shortfalls(struct fleet *fleet, const struct process *process)
{
    const struct device_use *use = &process->calls.device_defaults;
    fleet->unfinished += use->is_unfinished && (use->is_traced || process->lost_launches);
    fleet->lost_launches = capped_sum(fleet->lost_launches, process->lost_launches);
    if (process->outside_energy.standing != ABSENT && process->unattributed_energy.value > 0)
        reading_add(&fleet->unattributed_energy, process->unattributed_energy, &(size_t){1});
}

void fleet_add(struct fleet *fleet, const struct process *process, struct text host,
               struct member member)
{
    fleet->processes++;
    add_shortfalls(fleet, process);
    for (size_t i = 0; i < process->devices.count; i++) {
        const struct device *device = &process->devices.items[i];
        add_view(fleet, process, *device, names_add(&process->calls.dictionary->names, host),
                 member);
        if (device_ran_work(device) && process->steps.count)
            add_steps(fleet, &device->steps, member);
    }
    if (process->work.count)
        add_work(fleet, process, member);
    if (process->work.count || process->energy.standing != ABSENT)
        fleet->has_windows |= process->has_windows;
}

/* What several processes sampled of one metric. */
struct sightings {
    const struct sensor **sensors;
    size_t count;
};

static void sight(struct sightings *sightings, const struct sensor *sensor)
{
    sightings->sensors =
        array_extend(sightings->sensors, sightings->count, sizeof(struct sensor *));
    sightings->sensors[sightings->count++] = sensor;
}

/* Each moment is taken from the process that sampled longest. Frees the sightings. */
static struct sensor counted_once(struct sightings sightings)
{
    struct stretch *stretches = allocate(sightings.count, sizeof *stretches);
    struct sensor once = *sightings.sensors[0];
    for (size_t i = 0; i < sightings.count; i++) {
        const struct sensor *sensor = sightings.sensors[i];
        if (sensor->reading.standing == ABSENT)
            continue;
        stretches[i] = sensor->sampled;
        if (once.reading.standing == ABSENT)
            once = *sensor;
        once.minimum = fmin(once.minimum, sensor->minimum);
        once.maximum = fmax(once.maximum, sensor->maximum);
    }
    double *parts = parts_owned(stretches, sightings.count);
    long double sum = 0, ns = 0, covered_ns = 0;
    bool is_timed = true;
    for (size_t i = 0; i < sightings.count; i++) {
        if (parts[i] <= 0)
            continue;
        const struct reading *reading = &sightings.sensors[i]->reading;
        long double owned_ns = parts[i] * (long double)stretch_ns(stretches[i]);
        sum += reading->value * (once.is_level ? owned_ns : parts[i]);
        if (ns == 0 || reading->standing == ESTIMATED)
            once.reading = *reading;
        ns += owned_ns;
        covered_ns += parts[i] * (long double)sightings.sensors[i]->ns;
        is_timed &= sightings.sensors[i]->ns > 0;
        if (parts[i] < 1 && !once.is_level)
            once.reading = reading_doubted(once.reading,
                                           "pieced together from processes that overlap in part");
    }
    if (ns > 0) {
        once.reading.value = once.is_level ? sum / ns : sum;
        once.sampled = (struct stretch){0, whole_ns(ns)};
        once.ns = is_timed ? whole_ns(covered_ns) : 0;
    }
    free(parts);
    free(stretches);
    free(sightings.sensors);
    return once;
}

static void settle_sensors(struct fleet_device *shared)
{
    size_t count = 0, most = 0;
    for (size_t i = 0; i < shared->views.count; i++)
        most += shared->views.items[i].sensor_count;
    struct sightings *all = allocate(most, sizeof *all);
    struct map by_name = {0};
    for (size_t i = 0; i < shared->views.count; i++) {
        const struct device *view = &shared->views.items[i];
        for (size_t n = 0; n < view->sensor_count; n++) {
            const struct sensor *sensor = &view->sensors[n];
            if (!map_get(&by_name, sensor->name))
                map_set(&by_name, sensor->name, (uint32_t)++count);
            sight(&all[map_get(&by_name, sensor->name) - 1], sensor);
        }
    }
    for (size_t i = 0; i < count; i++)
        *APPEND(shared->device.sensors, shared->device.sensor_count) = counted_once(all[i]);
    free(all);
    map_free(&by_name);
}

static void settle_split(struct fleet_device *shared)
{
    struct device *device = &shared->device;
    const struct device *views = shared->views.items;
    size_t working = 0;
    device->standing = views->standing;
    for (size_t i = 0; i < shared->views.count; i++) {
        device_use_add(&device->use, &views[i].use);
        device_use_add(&device->use_of_parts, &views[i].use_of_parts);
        if (views[i].standing.standing == ABSENT)
            shared->lives[i] = (struct stretch){0};
        else if (!working++ || views[i].standing.standing == ESTIMATED)
            device->standing = views[i].standing;
    }
    double *parts = parts_owned(shared->lives, shared->views.count);
    for (size_t i = 0; i < shared->views.count; i++) {
        struct split split = views[i].split;
        split.time_ns = whole_ns(parts[i] * (long double)split.time_ns);
        if (views[i].standing.standing == ABSENT)
            continue;
        split_add(&device->split, split);
        if (working == 1)
            device->at_work = views[i].at_work;
        if (parts[i] < 1 && working > 1)
            device->standing = reading_doubted(device->standing,
                                               "summed over the processes that share the device");
    }
    free(parts);
    split_clamp(&device->split);
}

static void settle_energy(struct fleet_device *shared)
{
    struct sightings sightings = {0};
    sight(&sightings, &shared->views.items->energy);
    for (size_t i = 1; i < shared->views.count; i++)
        sight(&sightings, &shared->views.items[i].energy);
    shared->device.energy = counted_once(sightings);
}

static void find_namesakes(struct fleet *fleet)
{
    struct map by_name = {0};
    for (uint32_t i = 0; i < fleet->count; i++) {
        uint64_t key = map_pair(fleet->devices[i].host, fleet->devices[i].device.name);
        uint32_t earlier = map_get(&by_name, key);
        if (earlier)
            fleet->devices[i].has_namesake = fleet->devices[earlier - 1].has_namesake = true;
        map_set(&by_name, key, i + 1);
    }
    map_free(&by_name);
}

static int by_step(const void *a, const void *b)
{
    return ORDER(((const struct fleet_step *)a)->step, ((const struct fleet_step *)b)->step);
}

static void find_usual_steps(struct fleet *fleet)
{
    struct fleet_step *usual = &fleet->usual_steps;
    *usual = fleet->all_steps;
    if (fleet->step_count < 2 || fleet->steps->step != 0)
        return;
    usual->count -= fleet->steps->count;
    usual->sum = split_since(usual->sum, fleet->steps->sum);
}

void fleet_settle(struct fleet *fleet)
{
    size_t summed = 0;
    fleet->energy = reading_absent("no device was measured");
    for (size_t i = 0; i < fleet->count; i++) {
        struct fleet_device *shared = &fleet->devices[i];
        const struct device *first = shared->views.items;
        shared->device = (struct device){.name = first->name,
                                         .model = first->model,
                                         .uuid = first->uuid,
                                         .parent_uuid = first->parent_uuid};
        settle_sensors(shared);
        settle_split(shared);
        settle_energy(shared);
        fleet->loaded += device_has_load(&shared->device);
        if (!first->whole)
            reading_add(&fleet->energy, shared->device.energy.reading, &summed);
    }
    find_namesakes(fleet);
    work_sort(&fleet->work);
    array_sort(fleet->steps, fleet->step_count, sizeof *fleet->steps, by_step);
    find_usual_steps(fleet);
}

bool fleet_is_in_use(const struct fleet *fleet, const struct fleet_device *shared)
{
    return !fleet->loaded || device_has_load(&shared->device);
}

void fleet_free(struct fleet *fleet)
{
    for (size_t i = 0; i < fleet->count; i++) {
        device_free(&fleet->devices[i].device);
        devices_free(&fleet->devices[i].views);
        free(fleet->devices[i].members);
        free(fleet->devices[i].lives);
    }
    free(fleet->devices);
    work_free(&fleet->work);
    free(fleet->steps);
    names_free(&fleet->keys);
    map_free(&fleet->steps_by_number);
}
