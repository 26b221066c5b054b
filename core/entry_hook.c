/* The calls of a library that a hook records, and their messages. */
#include "call.h"
#include "counted_path.h"
#include "encode.h"
#include "entry.h"
#include "message.h"
#include "region.h"
#include "timeline.h"

enum { MESSAGE_FIELDS = sizeof(pmtap_message) / sizeof(uint64_t) };
enum { MESSAGE_BYTES = PMTAP_HEAD_BYTES + (MESSAGE_FIELDS * PMTAP_FIELD_MAX + 7) / 8 * 8 };

/* These calls read no counters, so a thread that has some takes the fast path too. Returns the
 * epoch to restore, or 0. */
PMTAP_INLINE uint64_t claim_fast_path(pmtap_id region)
{
    uint64_t epoch = pmtap_load(&pmtap_local.epoch);
    if ((!pmtap_is_fast() && !pmtap_is_counted()) || !pmtap_is_in_table(region))
        return 0;
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    return epoch;
}

static PMTAP_COLD bool enter_general_path(struct pmtap_call *call, pmtap_id region)
{
    if (!pmtap_call_enter(call, PMTAP_CALL_RECORDS))
        return false;
    if (pmtap_catalog_entry(region, PMTAP_PROFILE_STRING))
        return true;
    pmtap_count_loss(call->thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
    pmtap_call_leave(call);
    return false;
}

static PMTAP_COLD uint64_t begin_in_full(pmtap_id region, uint64_t since, bool may_show)
{
    struct pmtap_call call;
    if (!enter_general_path(&call, region))
        return 0;
    struct pmtap_thread *thread = call.thread;
    bool is_showing = thread->is_showing;
    thread->is_showing &= may_show;
    struct pmtap_beginning beginning = pmtap_region_prepare(thread, region, 0);
    uint64_t ticks = since ? since : pmtap_ticks();
    if (beginning.node) {
        beginning.node->readers = 0;
        beginning.node->is_call = true;
        pmtap_region_start(thread, beginning, ticks);
    }
    thread->is_showing = is_showing;
    pmtap_count_loss(thread, PMTAP_LOSS_UNSHOWN_CALLS, is_showing && !may_show);
    pmtap_call_leave(&call);
    return ticks;
}

uint64_t pmtap_entry_hook_enter(pmtap_id region, uint64_t since, int may_show)
{
    uint64_t epoch = claim_fast_path(region);
    if (pmtap_likely(epoch)) {
        struct pmtap_thread *thread = pmtap_local.thread;
        struct pmtap_node *node =
            may_show ? pmtap_fast_child(thread, region) : pmtap_tree_guess(thread->current, region);
        if (pmtap_likely(node)) {
            since = since ? since : pmtap_counter_ticks();
            node->readers = 0;
            if (!may_show)
                pmtap_release(&node->showing, PMTAP_HIDDEN);
            pmtap_open_call(thread, node, since, node->showing == PMTAP_SHOWN);
            if (!may_show)
                pmtap_bump(&thread->losses[PMTAP_LOSS_UNSHOWN_CALLS], thread->is_showing);
            pmtap_set_epoch(epoch);
            return since;
        }
        pmtap_set_epoch(epoch);
    }
    return begin_in_full(region, since, may_show);
}

/* There must be room for MESSAGE_BYTES. Readers take missing fields as zero. */
static void put_message(struct pmtap_thread *thread, const pmtap_message *message, uint64_t ticks)
{
    uint64_t *record = thread->cursor;
    uint8_t *fields = (uint8_t *)(record + 2), *end = fields;
    pmtap_block_prefetch(record, PMTAP_PREFETCH_BYTES);
    for (size_t offset = 0; offset < offsetof(pmtap_message, started); offset += sizeof(uint64_t)) {
        uint64_t number;
        memcpy(&number, (const char *)message + offset, sizeof number);
        end = pmtap_put(end, number);
    }
    if (message->started | message->polled) {
        end = pmtap_put(end, message->started ? pmtap_elapsed(message->started, ticks) + 1 : 0);
        end = pmtap_put(end, message->polled);
    }
    record[0] = (uint64_t)(end - fields) << 8 | PMTAP_EVENT_MESSAGE << 1;
    record[1] = ticks;
    size_t words = pmtap_record_words(record[0]);
    thread->room -= (int64_t)(words * sizeof *record);
    pmtap_release(&thread->cursor, record + words);
}

/* The messages of a call that is not on the timeline would land in the region around it. */
static PMTAP_COLD void put_messages_in_full(struct pmtap_thread *thread,
                                            const pmtap_message *message, uint32_t count,
                                            uint64_t ticks)
{
    for (; count && thread->is_showing; count--, message++) {
        pmtap_timeline_reveal(thread);
        if (thread->folded <= thread->has_other && thread->current->showing == PMTAP_SHOWN &&
            pmtap_block_make_room(thread, MESSAGE_BYTES))
            put_message(thread, message, ticks);
        else
            pmtap_count_loss(thread, PMTAP_LOSS_BUFFER_RECORDS, 1);
    }
}

PMTAP_APART void pmtap_entry_hook_messages(const pmtap_message *messages, uint32_t count)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_RECORDS))
        return;
    put_messages_in_full(call.thread, messages, count, pmtap_ticks());
    pmtap_call_leave(&call);
}

PMTAP_COLD void pmtap_entry_hook_warn(const char *text)
{
    struct pmtap_call call;
    if (!text || !pmtap_call_enter(&call, 0))
        return;
    pmtap_log(PMTAP_E_FAILED, "", text);
    pmtap_call_leave(&call);
}

const pmtap_files *pmtap_entry_hook_files(void)
{
    if (!pmtap_load(&pmtap_recorder.wants_files))
        pmtap_store(&pmtap_recorder.wants_files, true);
    if (pmtap_is_inside_call())
        return NULL;
    const struct pmtap_thread *thread =
        pmtap_acquire(&pmtap_gate.epoch) ? pmtap_own_thread() : NULL;
    return thread && thread->current->is_call ? NULL : &pmtap_gate.files;
}

uint64_t pmtap_entry_hook_ticks(void)
{
    if (pmtap_likely(pmtap_is_fast()))
        return pmtap_counter_ticks();
    if (!pmtap_acquire(&pmtap_gate.epoch))
        pmtap_entry_hook_messages(NULL, 0); /* starts recording, if that is asked for */
    return pmtap_acquire(&pmtap_gate.epoch) ? pmtap_ticks() : 0;
}

/* A sum and a count, without the rest of a tally. */
static PMTAP_APART void add_to_tally(struct pmtap_thread *thread, enum pmtap_node_kind kind,
                                     pmtap_id library, uint64_t bytes)
{
    /* Pairs with the releases of links: the guess may be a node of another thread. */
    struct pmtap_node *tally = pmtap_acquire(pmtap_tree_bytes_cell(thread->current, kind));
    if (pmtap_unlikely(tally->up != thread->current || tally->kind != kind ||
                       tally->name != library))
        tally = pmtap_tree_find_bytes(thread, kind, library);
    if (!tally)
        return;
    pmtap_bump(&tally->edges, 1);
    pmtap_release(&tally->total, pmtap_bits_of(pmtap_double_of(tally->total) + (double)bytes));
    pmtap_bump(&tally->edges, 1);
}

/* Every call adds to one of the two, so that the totals tell whose calls the region has. */
static void add_bytes(struct pmtap_thread *thread, const pmtap_hook_call *ended)
{
    if (ended->bytes_out || !ended->bytes_in)
        add_to_tally(thread, PMTAP_NODE_BYTES_OUT, ended->library, ended->bytes_out);
    if (ended->bytes_in)
        add_to_tally(thread, PMTAP_NODE_BYTES_IN, ended->library, ended->bytes_in);
}

static PMTAP_COLD uint64_t end_in_full(const pmtap_hook_call *ended)
{
    struct pmtap_call call;
    struct pmtap_ending_reading reading;
    if (!enter_general_path(&call, ended->region))
        return 0;
    reading.ticks = pmtap_ticks();
    reading.readers = 0;
    put_messages_in_full(call.thread, ended->messages, ended->message_count, reading.ticks);
    add_bytes(call.thread, ended);
    pmtap_region_close(call.thread, ended->region, &reading);
    pmtap_call_leave(&call);
    return reading.ticks;
}

uint64_t pmtap_entry_hook_leave(const pmtap_hook_call *ended)
{
    uint64_t epoch = claim_fast_path(ended->region);
    if (pmtap_likely(epoch)) {
        struct pmtap_thread *thread = pmtap_local.thread;
        struct pmtap_node *node = thread->current;
        bool is_shown = node->showing == PMTAP_SHOWN;
        uint32_t count = thread->is_showing ? ended->message_count : 0;
        if (pmtap_likely(
                node->end_match == ended->region &&
                (!count || (is_shown && thread->room >= (int64_t)count * MESSAGE_BYTES)))) {
            uint64_t ticks = pmtap_counter_ticks();
            for (uint32_t i = 0; i < count; i++)
                put_message(thread, &ended->messages[i], ticks);
            add_bytes(thread, ended);
            pmtap_close_call(thread, node, ticks, PMTAP_RAW_END, is_shown);
            pmtap_set_epoch(epoch);
            return ticks;
        }
        pmtap_set_epoch(epoch);
    }
    return end_in_full(ended);
}
