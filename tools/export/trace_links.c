/* Ties activities to the launch calls, or else the regions, that started them, and late values to
 * activities and regions. The records come in any order, so two more readings of the timeline go
 * before the one that writes: the first finds the activities that will be shown, and the second
 * what refers to them. */
#include "export/trace_process.h"

#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

#define ARROWS_PER_REGION 256u
#define VALUE_BYTES (16u << 20)
#define FILTER_BITS (1u << 23)

/* A correlation, the activities of one name in it, or a region's call. */
struct link {
    uint64_t token;                     /* of a correlation; 0: unknown */
    uint32_t activities;                /* that have it, and will be shown */
    uint32_t arrows;                    /* that have been given their end */
    uint32_t first_values, last_values; /* offset + 1 of its late values */
    bool has_launch, is_launched;       /* a launch call will be shown, and has been */
};

/* Each is followed by `length` bytes of details. */
struct late_values {
    uint32_t next, length, count;
};

/* Correlations are private to a backend. */
static uint64_t correlation_key(const struct timeline_record *record)
{
    return record->correlation ^ record->backend * 0xd6e8feb86659fd93u;
}

static uint64_t name_key(const struct timeline_record *record)
{
    return correlation_key(record) ^ record->name * 0x9e3779b97f4a7c15u;
}

/* Keys mostly count up, so the filter stays in the cache where the maps do not. */
static uint32_t filter_bit(uint64_t key)
{
    return (uint32_t)((key + (key >> 32) * 0x9e3779b9u) % FILTER_BITS);
}

static struct link *find(const struct links *links, const struct map *map, uint64_t key)
{
    uint32_t bit = filter_bit(key);
    if (!links->count || !(links->filter[bit / 8] & 1u << bit % 8))
        return NULL;
    uint32_t number = map_get(map, key);
    return number ? &links->items[number - 1] : NULL;
}

static struct link *correlation_of(const struct links *links, const struct timeline_record *record)
{
    return record->correlation ? find(links, &links->by_correlation, correlation_key(record))
                               : NULL;
}

/* An activity with a token that is not its correlation's goes by that token alone. */
static bool goes_with(const struct link *correlation, const struct timeline_record *activity)
{
    return correlation && (!activity->token || activity->token == correlation->token);
}

/* Null past `limit` links. */
static struct link *find_or_add(struct links *links, struct map *map, uint64_t key, size_t limit)
{
    struct link *link = find(links, map, key);
    if (link || links->count >= limit) {
        links->is_incomplete |= !link;
        return link;
    }
    link = APPEND(links->items, links->count);
    map_set(map, key, (uint32_t)links->count);
    links->filter[filter_bit(key) / 8] |= (uint8_t)(1u << filter_bit(key) % 8);
    return link;
}

static bool may_be_shown(const struct conversion *conversion, const struct timeline_event *event)
{
    const struct timeline_record *record = event->record;
    if (!is_timed(record))
        return is_in_window(conversion, time_of(conversion, event->end_ns));
    struct interval part = {time_of(conversion, record->begin_ns),
                            time_of(conversion, record->end_ns)};
    uint32_t flags = 0;
    return clip(conversion, &part, &flags) &&
           budget_may_take(conversion->budget, part.end - part.begin);
}

static void see_activity(void *self, struct timeline_thread *thread,
                         const struct timeline_event *event)
{
    (void)thread;
    struct conversion *conversion = self;
    struct links *links = &conversion->links;
    if (event->kind != TIMELINE_BACKEND || event->record->kind != PMTAP_RECORD_ACTIVITY ||
        !may_be_shown(conversion, event))
        return;
    const struct timeline_record *record = event->record;
    struct link *link = NULL;
    if (record->correlation)
        link = find_or_add(links, &links->by_correlation, correlation_key(record),
                           conversion->link_limit);
    if (link && !link->token)
        link->token = record->token;
    if (record->token && !goes_with(link, record))
        link = find_or_add(links, &links->by_token, record->token, conversion->link_limit);
    if (link)
        link->activities++;
}

static void keep_values(struct conversion *conversion, struct link *link,
                        struct profile_list values, uint32_t track)
{
    struct bytes *kept = &conversion->links.values;
    if (!link || kept->length > VALUE_BYTES) {
        conversion->links.is_incomplete = true;
        return;
    }
    struct details *details = details_clear(&conversion->details);
    add_values(conversion->profile, details, values, track);
    struct late_values header = {0, (uint32_t)details->fields.length, details->count};
    uint32_t place = (uint32_t)kept->length + 1;
    if (link->first_values)
        memcpy(kept->data + link->last_values - 1 + offsetof(struct late_values, next), &place,
               sizeof place);
    else
        link->first_values = place;
    link->last_values = place;
    bytes_add(kept, &header, sizeof header);
    bytes_add(kept, details->fields.data, header.length);
}

/* The values of an activity that is not shown are not its region's. */
static void see_values(struct conversion *conversion, const struct timeline_record *record)
{
    struct links *links = &conversion->links;
    struct link *link = correlation_of(links, record);
    bool is_named = has_name(conversion->profile, record);
    size_t limit = conversion->link_limit;
    if (link && link->activities > 1 && is_named)
        keep_values(conversion, find_or_add(links, &links->by_name, name_key(record), limit),
                    record->values, 0);
    else if (link)
        keep_values(conversion, link, record->values, 0);
    else if (record->token && !record->correlation && !is_named)
        keep_values(conversion, find_or_add(links, &links->by_token, record->token, limit),
                    record->values, record->track);
}

static void see_reference(void *self, struct timeline_thread *thread,
                          const struct timeline_event *event)
{
    (void)thread;
    struct conversion *conversion = self;
    if (event->kind != TIMELINE_BACKEND)
        return;
    const struct timeline_record *record = event->record;
    if (record->kind == PMTAP_RECORD_VALUES)
        see_values(conversion, record);
    struct link *link =
        record->kind == PMTAP_RECORD_LINK ? correlation_of(&conversion->links, record) : NULL;
    if (!link)
        return;
    link->token = link->token ? link->token : record->token;
    link->has_launch |= is_launch(conversion->profile, record) && may_be_shown(conversion, event);
}

void links_load(struct conversion *conversion)
{
    struct links *links = &conversion->links;
    links->filter = allocate(FILTER_BITS / 8, 1);
    struct timeline_visitor visitor = {
        .self = conversion, .event = see_activity, .stop = &links->is_incomplete};
    timeline_decode(conversion->input, &visitor);
    visitor = (struct timeline_visitor){.self = conversion, .event = see_reference};
    timeline_decode(conversion->input, &visitor);
    for (size_t i = 0, count = links->count; i < count; i++) {
        struct link correlation = links->items[i];
        if (correlation.token && correlation.activities && !correlation.has_launch)
            find_or_add(links, &links->by_token, correlation.token, SIZE_MAX)->activities +=
                correlation.activities;
    }
}

/* Values go on one slice only, so that a sum over slices is right. */
static void take_values(struct conversion *conversion, struct link *link, size_t most)
{
    for (struct late_values header; link && link->first_values && most--;
         link->first_values = header.next) {
        const uint8_t *kept = conversion->links.values.data + link->first_values - 1;
        memcpy(&header, kept, sizeof header);
        bytes_add(&conversion->details.fields, kept + sizeof header, header.length);
        conversion->details.count += header.count;
    }
}

static uint32_t arrow_count(const struct link *call)
{
    uint32_t most = call->has_launch ? FLOWS_PER_SLICE : ARROWS_PER_REGION;
    return call->activities < most ? call->activities : most;
}

static uint64_t flow_of(const struct conversion *conversion, const struct link *call,
                        uint32_t arrow)
{
    uint64_t position = (uint64_t)(call - conversion->links.items);
    return (uint64_t)conversion->number << 40 | (position * FLOWS_PER_SLICE + arrow);
}

static void begin_arrows(struct conversion *conversion, const struct link *call)
{
    for (uint32_t arrow = 0; arrow < arrow_count(call); arrow++)
        details_flow(&conversion->details, flow_of(conversion, call, arrow), false);
}

void link_region_begin(struct conversion *conversion, uint64_t token)
{
    struct link *call = find(&conversion->links, &conversion->links.by_token, token);
    if (!call)
        return;
    take_values(conversion, call, SIZE_MAX);
    begin_arrows(conversion, call);
}

void link_launch(struct conversion *conversion, const struct timeline_event *event)
{
    struct link *call = correlation_of(&conversion->links, event->record);
    if (!call || !call->has_launch || call->is_launched || !may_be_shown(conversion, event))
        return;
    call->is_launched = true;
    begin_arrows(conversion, call);
}

void link_activity(struct conversion *conversion, const struct timeline_event *event)
{
    const struct timeline_record *record = event->record;
    struct links *links = &conversion->links;
    if (!may_be_shown(conversion, event))
        return;
    struct link *call = correlation_of(links, record);
    take_values(conversion, call, SIZE_MAX);
    if (call && call->activities > 1)
        take_values(conversion, find(links, &links->by_name, name_key(record)), 1);
    uint64_t token = call && !record->token ? call->token : record->token;
    const struct profile_region *region =
        profile_region(conversion->profile, token >> PMTAP_TOKEN_CALL_BITS);
    if (region)
        details_text(&conversion->details, text_of("(region)"),
                     profile_string(conversion->profile, region->name));
    if (!goes_with(call, record) || !call->has_launch)
        call = token ? find(links, &links->by_token, token) : NULL;
    if (call && call->arrows < arrow_count(call))
        details_flow(&conversion->details, flow_of(conversion, call, call->arrows++), true);
}

void links_free(struct links *links)
{
    free(links->items);
    free(links->filter);
    free(links->values.data);
    map_free(&links->by_correlation);
    map_free(&links->by_name);
    map_free(&links->by_token);
}
