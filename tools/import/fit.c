/* A file goes to the process with its pid, and its devices are matched by Device_id; rows without
 * one go to the vendor's only device, or else to one of their own. Wall-clock times are converted
 * by the clocks' difference at the start of the process, so they are off by as much as the wall
 * clock was set since. rocprof's are off by as long as the machine has been suspended. */
#include "import/fit.h"

#include "analysis/regions/series.h"
#include "import/captures.h"
#include "reader/memory.h"

#include <stdlib.h>

struct stretch life_of(const struct profile *profile)
{
    return (struct stretch){profile->process.start.ns,
                            ticks_instant_ns(&profile->scale, profile->process.end_ticks)};
}

/* The time since the boot is the monotonic clock's, unless the machine has slept. */
static int64_t shift_of(const struct fit *fit, const struct profile_process *process)
{
    int64_t lead_ns;
    if (fit->input->source.clock == SOURCE_BOOT_CLOCK)
        return 0;
    if (fit->capture && capture_lead(fit->capture, &lead_ns))
        return -lead_ns;
    return (int64_t)(process->start.ns - process->start_realtime_ns);
}

static char *place_in_time(struct fit *fit, const struct profile *profile)
{
    const struct import_source *source = &fit->input->source;
    struct stretch life = life_of(profile);
    fit->shift_ns = shift_of(fit, &profile->process);
    __int128_t begin = (__int128_t)source->begin_ns + fit->shift_ns;
    __int128_t end = (__int128_t)source->end_ns + fit->shift_ns;
    if (end < life.begin)
        return string_format("its rows end %.6g s before the recording starts",
                             (double)(life.begin - end) / 1e9);
    if (begin > life.end)
        return string_format("its rows start %.6g s after the recording ends",
                             (double)(begin - life.end) / 1e9);
    fit->stretch = (struct stretch){begin < life.begin ? life.begin : (uint64_t)begin,
                                    end > life.end ? life.end : (uint64_t)end};
    return NULL;
}

static bool is_device_of(const struct profile_object *object, const struct import_source *source)
{
    return object && text_is(object->type, "device") && text_is(object->backend, source->backend);
}

/* A file's only device, if it has no number, is taken for its backend's only one. */
static uint32_t find_device(const struct profile *profile, const struct import_source *source,
                            uint32_t number, size_t *candidates)
{
    char *spelt = string_format("%u", number);
    uint32_t found = 0, last = 0;
    *candidates = 0;
    for (size_t i = 0; i < profile->object_count; i++) {
        const struct profile_object *object = &profile->objects[i];
        if (!is_device_of(object, source))
            continue;
        ++*candidates;
        last = object->id;
        if (text_is(profile_attribute(object->attributes, "logic_id"), spelt))
            found = object->id;
    }
    free(spelt);
    bool is_only = number == SOURCE_UNNUMBERED && *candidates == 1 && source->device_count == 1;
    return is_only ? last : found;
}

static char *place_on_devices(struct fit *fit, const struct profile *profile)
{
    const struct import_source *source = &fit->input->source;
    for (size_t i = 0; i < source->device_count; i++) {
        /* rocprof's numbers mean one thing or another, by its version. */
        uint32_t number =
            strcmp(source->backend, "ascend") == 0 ? source->devices[i].number : SOURCE_UNNUMBERED;
        if (fit->capture && !capture_has_device(fit->capture, &number))
            return string_format("it has rows of device %u, which this process did not capture",
                                 number);
        size_t candidates;
        fit->devices[i] = find_device(profile, source, number, &candidates);
        fit->has_stranger |= !fit->devices[i] && candidates;
        if (!fit->devices[i] && !fit->capture && candidates && number != SOURCE_UNNUMBERED)
            return string_format("it has rows of device %u, which this process does not have",
                                 number);
    }
    return NULL;
}

static bool has_traced_kernels(const struct profile *profile, const struct import_source *source)
{
    for (size_t i = 0; i < profile->tally_count; i++) {
        const struct profile_tally *tally = &profile->tallies[i];
        if (tally->kind == PMTAP_NODE_ACTIVITY && tally->count &&
            tally->category == PMTAP_WORK_KERNEL &&
            is_device_of(profile_object(profile, device_of_track(profile, tally->track)), source))
            return true;
    }
    return false;
}

static bool share_a_device(const struct import_source *a, const struct import_source *b)
{
    for (size_t i = 0; i < a->device_count; i++) {
        for (size_t n = 0; n < b->device_count; n++) {
            uint32_t one = a->devices[i].number, other = b->devices[n].number;
            if (one == other || one == SOURCE_UNNUMBERED || other == SOURCE_UNNUMBERED)
                return strcmp(a->backend, b->backend) == 0;
        }
    }
    return false;
}

/* One capture can be exported as op_summary and again as kernel_details. */
static char *find_repeat(const struct fits *fits, const struct fit *fit)
{
    for (const struct fit *other = fits->items; other != fits->items + fits->count; other++) {
        if (other->stretch.begin >= fit->stretch.end || fit->stretch.begin >= other->stretch.end ||
            !share_a_device(&other->input->source, &fit->input->source))
            continue;
        char *path = text_printable(text_of(other->input->path));
        char *why = string_format("%s has the same time on the same device", path);
        free(path);
        return why;
    }
    return NULL;
}

static char *find_obstacle(const struct fits *fits, const struct profile *profile, struct fit *fit)
{
    const struct import_source *source = &fit->input->source;
    if (source->has_several_pids)
        return string_format("%s", "it has rows of several processes; split it by pid");
    if (source->pid && source->pid != profile->process.pid)
        return string_format("it was captured in pid %u", source->pid);
    if (has_traced_kernels(profile, source))
        return string_format("%s", "the recording has its own trace of kernels, which would count "
                                   "twice; import it with -o DIR");
    char *why = place_in_time(fit, profile);
    why = why ? why : place_on_devices(fit, profile);
    return why || !fits->count ? why : find_repeat(fits, fit);
}

char *fits_add(struct fits *fits, const struct profile *profile, struct input *input,
               const struct profile_object *capture)
{
    struct fit fit = {input, capture,
                      .devices = allocate(input->source.device_count, sizeof(pmtap_id))};
    char *why = find_obstacle(fits, profile, &fit);
    if (!why) {
        *APPEND(fits->items, fits->count) = fit;
        return NULL;
    }
    char *path = text_printable(text_of(input->path));
    char *error = string_format("cannot join %s to pid %u: %s", path, profile->process.pid, why);
    free(path);
    free(why);
    free(fit.devices);
    return error;
}

void fits_free(struct fits *fits)
{
    for (size_t i = 0; i < fits->count; i++)
        free(fits->items[i].devices);
    free(fits->items);
}
