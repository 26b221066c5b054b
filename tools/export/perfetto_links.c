/* Ties activities to the region calls that launched them, and late values to both. The records
 * come in any order, so two more readings of the timeline go before the one that writes: the first
 * finds the activities that will be shown, and the second what refers to them. */
#include "export/perfetto_process.h"

#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

#define ARROWS_PER_CALL 256u
#define VALUE_BYTES (16u << 20)
#define FILTER_BITS (1u << 23)

/* A correlation, or a region's call. */
struct link {
    uint64_t token;      /* of a correlation; 0: unknown */
    uint32_t activities; /* that have it, and will be shown */
    uint32_t arrows;     /* that have been given their end */
    uint32_t values;     /* offset + 1 of its latest late values */
};

/* Each is followed by `length` bytes of details. */
struct late_values {
    uint32_t earlier, length, count;
};

/* Correlations are private to a backend. */
static uint64_t correlation_key(const struct timeline_record *record)
{
    return record->correlation ^ record->backend * 0xd6e8feb86659fd93u;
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
    if (event->kind != TIMELINE_BACKEND || event->record->kind != PMTAP_ACTIVITY ||
        !may_be_shown(conversion, event))
        return;
    const struct timeline_record *record = event->record;
    struct link *link = NULL;
    if (record->correlation)
        link = find_or_add(links, &links->by_correlation, correlation_key(record),
                           conversion->link_limit);
    if (record->token)
        link = find_or_add(links, &links->by_token, record->token, conversion->link_limit);
    if (link)
        link->activities++;
}

static void keep_values(struct conversion *conversion, struct link *link,
                        struct profile_list values)
{
    struct bytes *kept = &conversion->links.values;
    if (kept->length > VALUE_BYTES) {
        conversion->links.is_incomplete = true;
        return;
    }
    struct details *details = details_clear(&conversion->details);
    add_values(conversion->profile, details, values);
    struct late_values header = {link->values, (uint32_t)details->fields.length, details->count};
    link->values = (uint32_t)kept->length + 1;
    bytes_add(kept, &header, sizeof header);
    bytes_add(kept, details->fields.data, header.length);
}

static void see_reference(void *self, struct timeline_thread *thread,
                          const struct timeline_event *event)
{
    (void)thread;
    struct conversion *conversion = self;
    struct links *links = &conversion->links;
    if (event->kind != TIMELINE_BACKEND)
        return;
    const struct timeline_record *record = event->record;
    struct link *link =
        record->correlation ? find(links, &links->by_correlation, correlation_key(record)) : NULL;
    if (record->kind == PMTAP_LINK && link)
        link->token = record->token;
    if (record->kind != PMTAP_VALUES)
        return;
    if (!link && record->token)
        link = find_or_add(links, &links->by_token, record->token, conversion->link_limit);
    if (link)
        keep_values(conversion, link, record->values);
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
        if (correlation.token && correlation.activities)
            find_or_add(links, &links->by_token, correlation.token, SIZE_MAX)->activities +=
                correlation.activities;
    }
}

/* Only the first slice to ask gets them, so that a sum over slices is right. */
static void take_values(struct conversion *conversion, struct link *link)
{
    for (struct late_values header; link->values; link->values = header.earlier) {
        const uint8_t *kept = conversion->links.values.data + link->values - 1;
        memcpy(&header, kept, sizeof header);
        bytes_add(&conversion->details.fields, kept + sizeof header, header.length);
        conversion->details.count += header.count;
    }
}

static uint64_t flow_of(const struct conversion *conversion, const struct link *call,
                        uint32_t arrow)
{
    uint64_t position = (uint64_t)(call - conversion->links.items);
    return (uint64_t)conversion->number << 40 | (position * ARROWS_PER_CALL + arrow);
}

void link_region_begin(struct conversion *conversion, uint64_t token)
{
    struct link *call = find(&conversion->links, &conversion->links.by_token, token);
    if (!call)
        return;
    take_values(conversion, call);
    for (uint32_t arrow = 0; arrow < call->activities && arrow < ARROWS_PER_CALL; arrow++)
        details_flow(&conversion->details, flow_of(conversion, call, arrow), false);
}

void link_activity(struct conversion *conversion, const struct timeline_event *event)
{
    const struct timeline_record *record = event->record;
    struct links *links = &conversion->links;
    if (!may_be_shown(conversion, event))
        return;
    struct link *correlation =
        record->correlation ? find(links, &links->by_correlation, correlation_key(record)) : NULL;
    if (correlation)
        take_values(conversion, correlation);
    uint64_t token = correlation && !record->token ? correlation->token : record->token;
    const struct profile_region *region =
        profile_region(conversion->profile, token >> PMTAP_TOKEN_CALL_BITS);
    if (region)
        details_text(&conversion->details, text_of("(region)"),
                     profile_string(conversion->profile, region->name));
    struct link *call = token ? find(links, &links->by_token, token) : NULL;
    if (call && call->arrows < call->activities && call->arrows < ARROWS_PER_CALL)
        details_flow(&conversion->details, flow_of(conversion, call, call->arrows++), true);
}

void links_free(struct links *links)
{
    free(links->items);
    free(links->filter);
    free(links->values.data);
    map_free(&links->by_correlation);
    map_free(&links->by_token);
}
