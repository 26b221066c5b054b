#include "reader/profile.h"

#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

/* An `(other)` region may lie one below the deepest. */
#define DEEPEST (PMTAP_DEPTH_LIMIT + 1)

static uint32_t read_id(struct cursor *in)
{
    return cursor_at_most(in, PMTAP_ID_LIMIT);
}

static uint32_t read_node(struct cursor *in)
{
    return cursor_at_most(in, PMTAP_NODE_LIMIT);
}

static uint32_t read_small(struct cursor *in)
{
    return cursor_at_most(in, UINT32_MAX);
}

static struct tick_pair read_pair(struct cursor *in)
{
    uint64_t ticks = cursor_number(in);
    return (struct tick_pair){ticks, cursor_number(in)};
}

static struct profile_list read_list(struct cursor *in, size_t limit, bool holds_attributes)
{
    struct profile_list list = {.count = cursor_length(in)};
    list.items = *in;
    size_t fields = holds_attributes ? 2 * list.count : list.count;
    for (size_t i = 0; i < fields && !in->failed; i++) {
        if (!cursor_left(in) || list.count > limit)
            cursor_fail(in);
        else if (holds_attributes)
            cursor_text(in);
        else
            cursor_number(in);
    }
    return list;
}

static void set_position(struct profile *profile, uint32_t kind, uint32_t id, size_t count)
{
    map_set(&profile->index, map_pair(kind, id), (uint32_t)count);
}

static uint32_t position_of(const struct profile *profile, uint32_t kind, uint64_t id)
{
    return id <= UINT32_MAX ? map_get(&profile->index, map_pair(kind, (uint32_t)id)) : 0;
}

static void read_process(struct profile *profile, struct cursor *in)
{
    struct profile_process *process = &profile->process;
    process->ending = read_small(in);
    struct text id = cursor_text(in);
    if (id.length == sizeof process->recording)
        memcpy(process->recording, id.bytes, id.length);
    else
        cursor_fail(in);
    process->pid = read_small(in);
    process->rank = (int32_t)((int64_t)cursor_at_most(in, (uint32_t)INT32_MAX + 1) - 1);
    process->size = read_small(in);
    process->start = read_pair(in);
    process->latest = read_pair(in);
    process->end_ticks = cursor_number(in);
    process->start_realtime_ns = cursor_number(in);
    process->flush_interval_ns = cursor_number(in);
    process->file_length = cursor_number(in);
    process->has_timeline = cursor_number(in) != 0;
    profile->scale = tick_scale_between(process->start, process->latest);
    set_position(profile, PMTAP_PROFILE_PROCESS, 0, 1);
}

static void read_string(struct profile *profile, struct cursor *in)
{
    uint32_t id = read_id(in);
    *APPEND(profile->strings, profile->string_count) =
        (struct text){(const char *)in->next, cursor_left(in)};
    set_position(profile, PMTAP_PROFILE_STRING, id, profile->string_count);
}

static void read_property(struct profile *profile, struct cursor *in)
{
    struct profile_property *property = APPEND(profile->properties, profile->property_count);
    read_id(in);
    property->key = cursor_text(in);
    property->value = cursor_text(in);
}

static void read_message(struct profile *profile, struct cursor *in)
{
    struct profile_message *message = APPEND(profile->messages, profile->message_count);
    read_id(in);
    message->status = cursor_signed(in);
    message->source = cursor_text(in);
    message->text = cursor_text(in);
}

static void read_metric(struct profile *profile, struct cursor *in)
{
    struct profile_metric *metric = APPEND(profile->metrics, profile->metric_count);
    metric->id = read_id(in);
    metric->backend = cursor_text(in);
    metric->name = cursor_text(in);
    metric->unit = cursor_text(in);
    metric->type = read_small(in);
    metric->kind = read_small(in);
    metric->scope = read_small(in);
    metric->bits = read_small(in);
    metric->scale = cursor_double(in);
    metric->status = cursor_signed(in);
    metric->reason = cursor_text(in);
    metric->enabled = read_small(in);
    metric->running = read_small(in);
    metric->attributes = read_list(in, SIZE_MAX, true);
    if (!isfinite(metric->scale)) {
        metric->status = -1;
        metric->reason = text_of("its backend gave it a scale that is not a number");
    }
    if (!isfinite(metric->scale) || metric->scale == 0)
        metric->scale = 1;
    set_position(profile, PMTAP_PROFILE_METRIC, metric->id, profile->metric_count);
}

static void read_object(struct profile *profile, struct cursor *in)
{
    struct profile_object *object = APPEND(profile->objects, profile->object_count);
    object->id = read_id(in);
    object->backend = cursor_text(in);
    object->type = cursor_text(in);
    object->name = cursor_text(in);
    object->parent = read_small(in);
    object->attributes = read_list(in, SIZE_MAX, true);
    set_position(profile, PMTAP_PROFILE_OBJECT, object->id, profile->object_count);
}

static void read_column(struct profile *profile, struct cursor *in)
{
    struct profile_column *column = APPEND(profile->columns, profile->column_count);
    read_id(in);
    column->column = cursor_at_most(in, PMTAP_COLUMN_LIMIT - 1);
    column->metric = read_small(in);
    column->calls_column = cursor_at_most(in, PMTAP_COLUMN_LIMIT - 1);
    if (profile->column_count > PMTAP_COLUMN_LIMIT)
        cursor_fail(in);
}

static void read_thread(struct profile *profile, struct cursor *in)
{
    struct profile_thread *thread = APPEND(profile->threads, profile->thread_count);
    thread->slot = cursor_at_most(in, PMTAP_THREAD_LIMIT);
    thread->tid = read_small(in);
    thread->name = cursor_text(in);
    thread->users = cursor_number(in);
    thread->window_start = cursor_number(in);
    thread->unseen_edges = read_list(in, SIZE_MAX, false);
    thread->dropped = cursor_number(in);
    thread->first_dropped_ticks = cursor_number(in);
    thread->last_dropped_ticks = cursor_number(in);
    set_position(profile, PMTAP_PROFILE_THREAD, thread->slot, profile->thread_count);
}

static void read_region(struct profile *profile, struct cursor *in)
{
    struct profile_region *region = APPEND(profile->regions, profile->region_count);
    region->node = read_node(in);
    region->slot = cursor_at_most(in, PMTAP_THREAD_LIMIT);
    region->up = read_node(in);
    region->name = read_id(in);
    region->context = read_node(in);
    region->calls = cursor_number(in);
    region->unfinished = cursor_number(in);
    region->ticks = cursor_number(in);
    region->threads = cursor_number(in);
    region->longest_ticks = cursor_number(in);
    region->open_start = cursor_number(in);
    region->showing = read_small(in);
    region->columns = read_list(in, PMTAP_COLUMN_LIMIT, false);
    region->first_begin = cursor_number(in);
    region->last_end = cursor_number(in);
    if (region->up >= region->node || region->context >= region->node ||
        profile->region_count > PMTAP_NODE_LIMIT)
        cursor_fail(in);
}

static void read_tally(struct profile *profile, struct cursor *in)
{
    struct profile_tally *tally = APPEND(profile->tallies, profile->tally_count);
    tally->node = read_node(in);
    tally->slot = cursor_at_most(in, PMTAP_THREAD_LIMIT);
    tally->up = read_node(in);
    tally->kind = read_small(in);
    tally->name = read_small(in);
    tally->track = read_small(in);
    tally->count = cursor_number(in);
    tally->sum = cursor_double(in);
    tally->minimum = cursor_double(in);
    tally->maximum = cursor_double(in);
    tally->last = cursor_double(in);
    tally->first_time = cursor_number(in);
    tally->last_time = cursor_number(in);
    tally->category = read_small(in);
    if (profile->tally_count > PMTAP_NODE_LIMIT)
        cursor_fail(in);
}

static void read_loss(struct profile *profile, struct cursor *in)
{
    uint64_t kind = cursor_number(in);
    uint64_t *count = kind < PMTAP_LOSS_KINDS ? &profile->losses[kind] : &profile->unknown_losses;
    *count = capped_sum(*count, cursor_number(in));
}

static void read_steps(struct profile *profile, struct cursor *in)
{
    struct profile_steps *steps = &profile->steps;
    steps->count = cursor_number(in);
    steps->ticks = cursor_number(in);
    steps->first_ticks = cursor_number(in);
    steps->slowest = cursor_number(in);
    steps->slowest_ticks = cursor_number(in);
    steps->sample = read_list(in, PMTAP_STEP_SAMPLES, false);
}

static void read_cost(struct profile *profile, struct cursor *in)
{
    struct profile_cost *cost = &profile->cost;
    cost->is_known = true;
    cost->ticks_per_1000_pairs = cursor_number(in);
    cost->ticks_per_1000_reads = cursor_number(in);
    cost->startup_ticks = cursor_number(in);
    cost->own_cpu_ns = cursor_number(in);
}

static void read_transfers(pmtap_transfers *transfers, struct cursor *in)
{
    transfers->bytes = cursor_number(in);
    transfers->ticks = cursor_number(in);
    for (size_t i = 0; i < PMTAP_SIZE_CLASSES; i++)
        transfers->calls[i] = cursor_number(in);
}

static void read_file(struct profile *profile, struct cursor *in)
{
    struct profile_file *file = APPEND(profile->files, profile->file_count);
    read_transfers(&file->totals.read, in);
    read_transfers(&file->totals.written, in);
    file->totals.other_calls = cursor_number(in);
    file->totals.other_ticks = cursor_number(in);
    file->totals.unseen = read_small(in);
    file->path = cursor_text(in);
    /* Without this, two bytes of a damaged file would take hundreds in memory. */
    if (!file->path.length)
        cursor_fail(in);
}

static bool read_records(struct profile *profile, struct cursor in)
{
    static void (*const readers[])(struct profile *, struct cursor *) = {
        [PMTAP_PROFILE_PROCESS] = read_process,   [PMTAP_PROFILE_STRING] = read_string,
        [PMTAP_PROFILE_PROPERTY] = read_property, [PMTAP_PROFILE_MESSAGE] = read_message,
        [PMTAP_PROFILE_METRIC] = read_metric,     [PMTAP_PROFILE_OBJECT] = read_object,
        [PMTAP_PROFILE_COLUMN] = read_column,     [PMTAP_PROFILE_THREAD] = read_thread,
        [PMTAP_PROFILE_REGION] = read_region,     [PMTAP_PROFILE_TALLY] = read_tally,
        [PMTAP_PROFILE_LOSS] = read_loss,         [PMTAP_PROFILE_STEPS] = read_steps,
        [PMTAP_PROFILE_COST] = read_cost,         [PMTAP_PROFILE_FILE] = read_file,
    };
    size_t definitions = 0;
    while (cursor_left(&in)) {
        uint64_t kind = cursor_number(&in);
        struct cursor fields = cursor_fields(&in);
        if (kind < COUNT_OF(readers) && readers[kind])
            readers[kind](profile, &fields);
        definitions += kind >= PMTAP_PROFILE_STRING && kind <= PMTAP_PROFILE_THREAD;
        if (fields.failed || definitions > PMTAP_ID_LIMIT + PMTAP_THREAD_LIMIT)
            return false;
    }
    return !in.failed && position_of(profile, PMTAP_PROFILE_PROCESS, 0);
}

static int by_node(const void *a, const void *b)
{
    const struct profile_region *left = a, *right = b;
    return ORDER(left->node, right->node);
}

static bool link_regions(struct profile *profile)
{
    array_sort(profile->regions, profile->region_count, sizeof *profile->regions, by_node);
    for (size_t i = 0; i < profile->region_count; i++) {
        struct profile_region *region = &profile->regions[i];
        const struct profile_region *up = profile_region(profile, region->up);
        if (profile_region(profile, region->node) || (region->up && !up))
            return false;
        region->depth = up ? up->depth + 1 : 1;
        if (region->depth > DEEPEST || (up && up->slot != region->slot))
            return false;
        /* An application can pass any number as a context. */
        if (!profile_region(profile, region->context))
            region->context = 0;
        set_position(profile, PMTAP_PROFILE_REGION, region->node, i + 1);
    }
    return true;
}

bool profile_parse(struct profile *profile, uint8_t *payload, size_t length)
{
    *profile = (struct profile){.payload = payload, .length = length};
    if (read_records(profile, cursor_over(payload, length)) && link_regions(profile))
        return true;
    profile_free(profile);
    return false;
}

void profile_free(struct profile *profile)
{
    void *owned[] = {profile->strings, profile->properties, profile->messages, profile->metrics,
                     profile->objects, profile->columns,    profile->threads,  profile->regions,
                     profile->tallies, profile->files,      profile->payload};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    map_free(&profile->index);
    *profile = (struct profile){0};
}

struct text profile_string(const struct profile *profile, uint64_t id)
{
    uint32_t position = position_of(profile, PMTAP_PROFILE_STRING, id);
    if (position)
        return profile->strings[position - 1];
    return text_of(id == PMTAP_OTHER_ID ? PMTAP_OTHER_NAME : "(unknown)");
}

struct text profile_property(const struct profile *profile, const char *key)
{
    for (size_t i = profile->property_count; i-- > 0;)
        if (text_is(profile->properties[i].key, key))
            return profile->properties[i].value;
    return text_of("");
}

struct text profile_setting(const struct profile *profile, const char *section, const char *key)
{
    char *of_file = string_format("config.%s.%s", section, key);
    char *of_variable = string_format("config.%s_%s", section, key);
    struct text value = profile_property(profile, of_variable); /* which beats a file */
    if (!value.length)
        value = profile_property(profile, of_file);
    free(of_file);
    free(of_variable);
    return value;
}

enum origin profile_origin(const struct profile *profile)
{
    struct text origin = profile_property(profile, "origin");
    if (text_is(origin, "joined"))
        return ORIGIN_JOINED;
    return text_is(origin, "imported") ? ORIGIN_IMPORTED : ORIGIN_RECORDED;
}

struct text profile_attribute(struct profile_list attributes, const char *key)
{
    while (attributes.count--) {
        struct text name = cursor_text(&attributes.items), value = cursor_text(&attributes.items);
        if (text_is(name, key))
            return value;
    }
    return text_of("");
}

const struct profile_metric *profile_metric(const struct profile *profile, uint64_t id)
{
    uint32_t position = id ? position_of(profile, PMTAP_PROFILE_METRIC, id) : 0;
    return position ? &profile->metrics[position - 1] : NULL;
}

const struct profile_object *profile_object(const struct profile *profile, uint64_t id)
{
    uint32_t position = id ? position_of(profile, PMTAP_PROFILE_OBJECT, id) : 0;
    return position ? &profile->objects[position - 1] : NULL;
}

const struct profile_thread *profile_thread(const struct profile *profile, uint64_t slot)
{
    uint32_t position = position_of(profile, PMTAP_PROFILE_THREAD, slot);
    return position ? &profile->threads[position - 1] : NULL;
}

const struct profile_region *profile_region(const struct profile *profile, uint64_t node)
{
    uint32_t position = position_of(profile, PMTAP_PROFILE_REGION, node);
    return position ? &profile->regions[position - 1] : NULL;
}

void region_columns(const struct profile_region *region, uint64_t columns[PMTAP_COLUMN_LIMIT])
{
    memset(columns, 0, PMTAP_COLUMN_LIMIT * sizeof *columns);
    struct cursor items = region->columns.items;
    for (size_t i = 0; i < region->columns.count; i++)
        columns[i] = cursor_number(&items);
}

uint64_t profile_dropped(const struct profile *profile)
{
    const uint64_t *losses = profile->losses;
    uint64_t unkept =
        capped_sum(losses[PMTAP_LOSS_BUFFER_REGIONS], losses[PMTAP_LOSS_OUTPUT_REGIONS]);
    return capped_sum(unkept, losses[PMTAP_LOSS_FOLDED_REGIONS]);
}
