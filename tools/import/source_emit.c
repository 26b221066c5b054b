/* The second reading: an activity for each dispatch of the first pass, with the counters that the
 * other passes have for the same one. Passes are never joined by row. Where two ran a kernel
 * equally often, its calls are paired in order, and otherwise by dispatch id. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/source_reader.h"
#include "reader/memory.h"

/* Some programs make a stream for each task. */
enum { TRACK_LIMIT = 256 };

/* A later pass, read beside the first. */
struct follower {
    struct source_pass *pass;
    struct map calls; /* read so far, by kernel_key */
    uint64_t paired_count;

    /* Dispatches that came before the first pass asked for them. */
    struct names early_keys;
    struct dispatch *early;
    size_t early_count;
};

/* What two passes' dispatches have in common if they are the same one. */
struct pairing {
    uint64_t kernel, place;
};

struct emitting {
    const struct import_source *source;
    const struct source_target *target;
    struct follower *followers; /* the first pass has one too, for its calls */
    pmtap_id *devices;
    struct map tracks;
    pmtap_value *values;
    uint32_t value_count;
};

static void add_value(struct emitting *work, pmtap_id metric, double value)
{
    if (metric && !isnan(value))
        work->values[work->value_count++] = (pmtap_value){.metric = metric, .word.f = value};
}

static void add_values(struct emitting *work, const struct source_pass *pass,
                       const struct dispatch *dispatch)
{
    for (size_t i = 0; i < dispatch->value_count; i++)
        add_value(work, pass->metrics[i], dispatch->values[i]);
    if (dispatch->is_timed)
        add_value(work, pass->duration_metric, (double)(dispatch->end_ns - dispatch->begin_ns));
}

static uint32_t count_call(struct follower *follower, const struct dispatch *dispatch)
{
    uint32_t call = map_get(&follower->calls, kernel_key(dispatch)) + 1;
    map_set(&follower->calls, kernel_key(dispatch), call);
    return call;
}

static struct pairing pairing_of(const struct emitting *work, const struct follower *follower,
                                 const struct dispatch *dispatch, uint32_t call)
{
    uint64_t kernel = kernel_key(dispatch);
    bool is_in_order =
        map_get(&follower->pass->calls, kernel) == map_get(&work->followers->pass->calls, kernel);
    return (struct pairing){kernel, is_in_order ? call : dispatch->id};
}

static struct text bytes_of(const struct pairing *pairing)
{
    return (struct text){(const char *)pairing, sizeof *pairing};
}

static void keep_early(struct follower *follower, const struct pairing *pairing)
{
    const struct dispatch *dispatch = &follower->pass->pass.dispatch;
    if (names_add(&follower->early_keys, bytes_of(pairing)) <= follower->early_count)
        return;
    struct dispatch *copy = APPEND(follower->early, follower->early_count);
    *copy = *dispatch;
    copy->values = allocate(dispatch->value_count, sizeof *copy->values);
    for (size_t i = 0; i < dispatch->value_count; i++)
        copy->values[i] = dispatch->values[i];
}

/* The first reading made room for every counter, unless the file has changed since. */
static bool next_dispatch(struct pass *pass)
{
    size_t known = pass->counter_keys.count;
    return pass_next(pass) && (pass->counter_keys.count == known ||
                               table_fail(&pass->table, "the file changed while it was read"));
}

static void follow(struct emitting *work, struct follower *follower, struct pairing wanted)
{
    struct pass *pass = &follower->pass->pass;
    if (wanted.place == PASS_NO_NUMBER || !map_get(&follower->pass->calls, wanted.kernel))
        return;
    uint32_t number = names_find(&follower->early_keys, bytes_of(&wanted));
    struct dispatch *early = number ? &follower->early[number - 1] : NULL;
    if (early && early->values) {
        add_values(work, follower->pass, early);
        free(early->values);
        early->values = NULL;
        follower->paired_count++;
        return;
    }
    while (next_dispatch(pass)) {
        uint32_t call = count_call(follower, &pass->dispatch);
        struct pairing pairing = pairing_of(work, follower, &pass->dispatch, call);
        if (pairing.kernel == wanted.kernel && pairing.place == wanted.place) {
            add_values(work, follower->pass, &pass->dispatch);
            follower->paired_count++;
            return;
        }
        if (map_get(&work->followers->pass->calls, pairing.kernel))
            keep_early(follower, &pairing);
    }
}

/* Collectives have no stream, and run beside the kernels. */
static pmtap_id track_of(struct emitting *work, size_t device, const struct dispatch *dispatch)
{
    const pmtap_host *host = work->target->host;
    bool has_queue = dispatch->queue < UINT32_MAX;
    if (!has_queue && dispatch->category != PMTAP_WORK_COLLECTIVE)
        return work->devices[device];
    uint64_t key = map_pair((uint32_t)device, has_queue ? (uint32_t)dispatch->queue : UINT32_MAX);
    pmtap_id track = map_get(&work->tracks, key);
    if (!track && work->tracks.count < TRACK_LIMIT) {
        const char *noun = work->followers->pass->pass.format->queue_noun;
        char *name = has_queue ? string_format("%s %" PRIu64, noun, dispatch->queue)
                               : string_format("collectives");
        track = host->define(host, "track", name, work->devices[device], NULL);
        if (track)
            map_set(&work->tracks, key, track);
        free(name);
    }
    return track ? track : work->devices[device];
}

static int by_metric(const void *a, const void *b)
{
    return ORDER(((const pmtap_value *)b)->metric, ((const pmtap_value *)a)->metric);
}

static void emit_dispatch(struct emitting *work, const struct dispatch *dispatch)
{
    const struct source_reader *reader = work->source->reader;
    const pmtap_host *host = work->target->host;
    uint32_t call = count_call(work->followers, dispatch);
    work->value_count = 0;
    add_values(work, reader->passes, dispatch);
    for (size_t i = 1; i < reader->pass_count; i++)
        follow(work, &work->followers[i], pairing_of(work, &work->followers[i], dispatch, call));
    size_t device = source_device_index(work->source, dispatch->device);
    if (!source_takes(reader, dispatch) || device == work->source->device_count)
        return;
    for (size_t i = 0; i < GPU_CONSTANT_COUNT; i++)
        if (reader->facts[device].constants[i] != 0)
            add_value(work, reader->constant_metrics[i], reader->facts[device].constants[i]);
    /* The report's columns follow this order, from the last, and should not follow the file's. */
    array_sort(work->values, work->value_count, sizeof *work->values, by_metric);
    struct text name = names_text(&reader->kernel_names, dispatch->name);
    host->emit(host, &(pmtap_record){
                         .size = sizeof(pmtap_record),
                         .kind = PMTAP_RECORD_ACTIVITY,
                         .category = dispatch->category,
                         .track = track_of(work, device, dispatch),
                         .name = host->intern(host, name.bytes, name.length),
                         .begin_ns = dispatch->begin_ns + (uint64_t)work->target->shift_ns,
                         .end_ns = dispatch->end_ns + (uint64_t)work->target->shift_ns,
                         .values = work->values,
                         .value_count = work->value_count,
                     });
}

static pmtap_id *define_devices(const struct import_source *source,
                                const struct source_target *target)
{
    pmtap_id *ids = allocate(source->device_count, sizeof *ids);
    for (size_t i = 0; i < source->device_count; i++) {
        const struct source_device *device = &source->devices[i];
        pmtap_attribute attributes[] = {{device->model ? "model" : NULL, device->model}, {0}};
        ids[i] = target->devices && target->devices[i]
                     ? target->devices[i]
                     : target->host->define(target->host, "device", device->name, 0, attributes);
    }
    return ids;
}

static char *finish(struct source_reader *reader, struct follower *follower)
{
    struct source_pass *pass = follower->pass;
    uint64_t first_count = reader->passes->count;
    if (pass != reader->passes &&
        (follower->paired_count != first_count || pass->count != first_count)) {
        char *path = text_printable(text_of(pass->pass.paths.items[0]));
        lines_add(&reader->warnings,
                  "%s: %" PRIu64 " of its %" PRIu64 " dispatches match the %" PRIu64
                  " that were imported; the others have no counters from this pass",
                  path, follower->paired_count, pass->count, first_count);
        free(path);
    }
    for (size_t i = 0; i < follower->early_count; i++)
        free(follower->early[i].values);
    free(follower->early);
    names_free(&follower->early_keys);
    map_free(&follower->calls);
    return pass_rewind(&pass->pass);
}

char *source_emit(struct import_source *source, const struct source_target *target)
{
    struct source_reader *reader = source->reader;
    struct emitting work = {
        .source = source,
        .target = target,
        .followers = allocate(reader->pass_count, sizeof *work.followers),
        .devices = define_devices(source, target),
    };
    size_t value_limit = GPU_CONSTANT_COUNT;
    for (size_t i = 0; i < reader->pass_count; i++) {
        work.followers[i].pass = &reader->passes[i];
        value_limit += reader->passes[i].pass.counter_keys.count + 1;
    }
    work.values = allocate(value_limit, sizeof *work.values);
    source_describe_metrics(source, target->host);
    while (next_dispatch(&reader->passes->pass))
        emit_dispatch(&work, &reader->passes->pass.dispatch);

    char *first_error = NULL;
    for (size_t i = 0; i < reader->pass_count; i++) {
        char *error = finish(reader, &work.followers[i]);
        if (first_error)
            free(error);
        else
            first_error = error;
    }
    for (size_t i = 0; i < reader->warnings.count; i++)
        target->host->log(target->host, PMTAP_E_ABSENT, reader->warnings.items[i]);
    map_free(&work.tracks);
    free(work.values);
    free(work.devices);
    free(work.followers);
    return first_error;
}
