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

/* A site's or a handle's id, or 0, which matches no region. */
PMTAP_INLINE pmtap_id known_id(const pmtap_site *site, pmtap_id handle)
{
    return site ? pmtap_load(&site->id) : handle < pmtap_recorder.arena.shelf.id_limit ? handle : 0;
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

static void begin(pmtap_path context, pmtap_site *site, const char *text, size_t length,
                  pmtap_id handle)
{
    struct pmtap_call call;
    if (!context && !text && pmtap_is_counted() && pmtap_counted_begin(known_id(site, handle)))
        return;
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
static void end(pmtap_site *site, const char *text, size_t length, pmtap_id handle)
{
    struct pmtap_call call;
    struct pmtap_ending_reading reading;
    if (!text && pmtap_is_counted() && pmtap_counted_end(known_id(site, handle), reading.columns))
        return;
    bool has_ever_started = pmtap_load(&pmtap_recorder.generation);
    if (!pmtap_call_enter(&call, has_ever_started ? PMTAP_CALL_NEEDS_SLOT : PMTAP_CALL_RECORDS))
        return;
    pmtap_region_stop(call.thread, &reading);
    pmtap_id name = resolve(&call, site, text, length, handle);
    if (name)
        pmtap_region_close(call.thread, name, &reading);
    pmtap_call_leave(&call);
}

PMTAP_INLINE bool try_text_begin(const char *name, size_t length)
{
    return pmtap_is_fast() && name && length <= PMTAP_NAME_MAX &&
           pmtap_fast_edge(true, pmtap_catalog_name(name, length));
}

/* Only the innermost region can end on the fast path, so there is no need for a hash. */
PMTAP_INLINE bool try_text_end(const char *name, size_t length)
{
    const struct pmtap_shelf *shelf = &pmtap_recorder.arena.shelf;
    pmtap_id id = pmtap_is_fast() && name ? pmtap_local.thread->current->end_match : PMTAP_NO_MATCH;
    if (id == PMTAP_NO_MATCH)
        return false;
    const struct pmtap_entry *entry = (const void *)(shelf->text + shelf->offsets[id]);
    return entry->length == length && memcmp(entry->bytes, name, length) == 0 &&
           pmtap_fast_edge(false, id);
}

void pmtap_entry_site_begin(pmtap_site *site)
{
    if (!pmtap_fast_edge(true, pmtap_load(&site->id)))
        begin(0, site, NULL, 0, 0);
}

void pmtap_entry_site_end(pmtap_site *site)
{
    if (!pmtap_fast_edge(false, pmtap_load(&site->id)))
        end(site, NULL, 0, 0);
}

void pmtap_entry_begin(pmtap_path context, const char *name, size_t length)
{
    if (context || !try_text_begin(name, length))
        begin(context, NULL, name, length, 0);
}

void pmtap_entry_end(const char *name, size_t length)
{
    if (!try_text_end(name, length))
        end(NULL, name, length, 0);
}

void pmtap_entry_enter(pmtap_path context, pmtap_id region)
{
    if (context || !pmtap_fast_edge_checked(true, region))
        begin(context, NULL, NULL, 0, region);
}

void pmtap_entry_leave(pmtap_id region)
{
    if (!pmtap_fast_edge_checked(false, region))
        end(NULL, NULL, 0, region);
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
