/* The forms of begin and end: each finds its name's id, and tries the fast path first. */
#include <string.h>

#include "call.h"
#include "counted_path.h"
#include "entry.h"
#include "region.h"

/* A site, a text, or else a handle. These go in registers, so that the entries leave no frame. */
static pmtap_id resolve(const struct pmtap_call *call, pmtap_site *site, const char *text,
                        size_t length, pmtap_id handle)
{
    if (site) {
        /* Pairs with the release below, so that the name's entry is there to see. */
        pmtap_id id = pmtap_acquire(&site->id);
        if (!id)
            pmtap_release(&site->id, id = pmtap_call_name(call, site->name, site->length));
        return id;
    }
    if (handle && pmtap_catalog_entry(handle, PMTAP_PROFILE_STRING))
        return handle;
    return pmtap_call_name(call, text, length);
}

/* A context from before a fork names nothing in the child. */
static uint32_t node_of(const struct pmtap_call *call, pmtap_path context)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint32_t index = (uint32_t)context, generation = (uint32_t)(context >> 32);
    if (!context || (generation && generation < pmtap_recorder.generation))
        return 0;
    if (generation == pmtap_recorder.generation && index < pmtap_node_end(arena) &&
        pmtap_acquire(&pmtap_node_at(arena, index)->kind) == PMTAP_NODE_REGION)
        return index;
    pmtap_count_loss(call->thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
    return 0;
}

static PMTAP_APART void begin(pmtap_path context, pmtap_site *site, const char *text, size_t length,
                              pmtap_id handle)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return;
    pmtap_id name = resolve(&call, site, text, length, handle);
    struct pmtap_beginning beginning = {NULL, false};
    if (name)
        beginning = pmtap_region_prepare(call.thread, name, node_of(&call, context));
    if (beginning.node) {
        beginning.node->readers =
            pmtap_counters_read(call.thread, pmtap_node_begin_columns(beginning.node));
        pmtap_region_start(call.thread, beginning, pmtap_ticks());
    }
    pmtap_call_leave(&call);
}

/* In a forked child an end starts no recording, so one that only unwinds leaves no file. */
static PMTAP_APART void end(pmtap_site *site, const char *text, size_t length, pmtap_id handle)
{
    struct pmtap_call call;
    struct pmtap_ending_reading reading;
    bool has_ever_started = pmtap_load(&pmtap_recorder.generation);
    if (!pmtap_call_enter(&call, has_ever_started ? PMTAP_CALL_NEEDS_SLOT : PMTAP_CALL_RECORDS))
        return;
    pmtap_region_stop(call.thread, &reading);
    pmtap_id name = resolve(&call, site, text, length, handle);
    if (name)
        pmtap_region_close(call.thread, name, &reading);
    pmtap_call_leave(&call);
}

/* Apart, so that the fast path needs no stack frame. */
static PMTAP_APART void begin_with_counters(pmtap_site *site, pmtap_id id)
{
    if (!pmtap_is_counted() || !pmtap_is_in_table(id) || !pmtap_counted_begin(id))
        begin(0, site, NULL, 0, id);
}

static PMTAP_APART void end_with_counters(pmtap_site *site, pmtap_id id)
{
    uint64_t columns[PMTAP_COLUMN_LIMIT];
    if (!pmtap_is_counted() || !pmtap_is_in_table(id) || !pmtap_counted_end(id, columns))
        end(site, NULL, 0, id);
}

/* `id` is a handle, or the site's, which is 0 at first and then matches no region. */
static PMTAP_APART void begin_by_id(pmtap_site *site, pmtap_id id)
{
    if (!pmtap_fast_edge_checked(true, id))
        begin_with_counters(site, id);
}

static PMTAP_APART void end_by_id(pmtap_site *site, pmtap_id id)
{
    if (!pmtap_fast_edge_checked(false, id))
        end_with_counters(site, id);
}

void pmtap_entry_site_begin(pmtap_site *site)
{
    begin_by_id(site, pmtap_load(&site->id));
}

void pmtap_entry_site_end(pmtap_site *site)
{
    end_by_id(site, pmtap_load(&site->id));
}

PMTAP_INLINE bool is_on_a_fast_path(void)
{
    return pmtap_likely(pmtap_is_fast()) || pmtap_is_counted();
}

void pmtap_entry_begin(pmtap_path context, const char *name, size_t length)
{
    pmtap_id id = 0;
    if (pmtap_likely(!context && name && length <= PMTAP_NAME_MAX) && is_on_a_fast_path())
        id = pmtap_catalog_find(name, length);
    if (pmtap_likely(id))
        begin_by_id(NULL, id);
    else
        begin(context, NULL, name, length, 0);
}

/* Only the innermost region can end on a fast path, so there is no need for a hash. */
PMTAP_INLINE pmtap_id innermost_if_named(const char *name, size_t length)
{
    const struct pmtap_shelf *shelf = &pmtap_recorder.arena.shelf;
    if (!name || !is_on_a_fast_path())
        return PMTAP_NO_MATCH;
    pmtap_id id = pmtap_local.thread->current->end_match;
    if (id == PMTAP_NO_MATCH)
        return id;
    const struct pmtap_entry *entry = (const void *)(shelf->text + shelf->offsets[id]);
    return pmtap_likely(entry->length == length && memcmp(entry->bytes, name, length) == 0)
               ? id
               : PMTAP_NO_MATCH;
}

void pmtap_entry_end(const char *name, size_t length)
{
    pmtap_id id = innermost_if_named(name, length);
    if (pmtap_likely(id != PMTAP_NO_MATCH))
        end_by_id(NULL, id);
    else
        end(NULL, name, length, 0);
}

void pmtap_entry_enter(pmtap_path context, pmtap_id region)
{
    if (context)
        begin(context, NULL, NULL, 0, region);
    else
        begin_by_id(NULL, region);
}

void pmtap_entry_leave(pmtap_id region)
{
    end_by_id(NULL, region);
}

pmtap_path pmtap_entry_context(void)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, 0))
        return 0;
    uint32_t index = call.thread ? pmtap_node_index(call.thread->current) : 0;
    pmtap_call_leave(&call);
    return index ? (uint64_t)pmtap_recorder.generation << 32 | index : 0;
}
