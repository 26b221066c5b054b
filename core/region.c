#include "region.h"

#include "fast_path.h"
#include "schedule.h"
#include "timeline.h"

static uint64_t token_of(const struct pmtap_node *node, uint64_t edges)
{
    return (uint64_t)pmtap_node_index(node) << PMTAP_TOKEN_CALL_BITS |
           ((edges + 1) / 2 & ((UINT64_C(1) << PMTAP_TOKEN_CALL_BITS) - 1));
}

uint64_t pmtap_region_token(const struct pmtap_thread *thread)
{
    const struct pmtap_node *node = pmtap_acquire(&thread->current);
    if (pmtap_acquire(&thread->has_other))
        return pmtap_load(&thread->other_token);
    return node && node->up ? token_of(node, pmtap_load(&node->edges)) : 0;
}

/* A kill between the begin and the count of its drop would break kept + dropped = sent. */
static void promise_drop(struct pmtap_thread *thread, const struct pmtap_node *node)
{
    pmtap_release(&thread->redo.node, 0);
    pmtap_release(&thread->redo.edges, node->edges + 1);
    pmtap_release(&thread->redo.drops, thread->losses[PMTAP_LOSS_BUFFER_REGIONS] + 1);
    pmtap_release(&thread->redo.node, pmtap_node_index(node));
}

static struct pmtap_beginning prepare_node(struct pmtap_thread *thread, struct pmtap_node *node)
{
    if (thread->readers)
        pmtap_counters_announce(thread, true, token_of(node, node->edges + 1), node->name);
    bool follows_gap =
        node->edges && (node->showing != PMTAP_SHOWN || node->name == PMTAP_OTHER_ID);
    enum pmtap_showing showing = pmtap_timeline_admit(thread);
    if (thread->is_showing && showing == PMTAP_HIDDEN)
        promise_drop(thread, node);
    pmtap_release(&node->showing, showing);
    return (struct pmtap_beginning){node, follows_gap};
}

void pmtap_region_start(struct pmtap_thread *thread, struct pmtap_beginning beginning,
                        uint64_t ticks)
{
    struct pmtap_node *node = beginning.node;
    pmtap_open_call(thread, node, ticks, node->showing == PMTAP_SHOWN);
    if (thread->is_showing && node->showing == PMTAP_HIDDEN)
        pmtap_timeline_count_drop(thread, ticks);
    else if (node->showing == PMTAP_SHOWN && beginning.follows_gap)
        pmtap_timeline_number_call(thread, node, ticks);
}

/* The outermost call without a node opens (other), and those within it only add to its calls. */
static PMTAP_COLD struct pmtap_beginning fold(struct pmtap_thread *thread, pmtap_id name)
{
    struct pmtap_beginning beginning = {NULL, false};
    struct pmtap_node *current = thread->current, *other = NULL;
    bool is_too_deep = (uint32_t)(current->depth - thread->has_other) >= pmtap_recorder.max_depth;
    pmtap_count_loss(thread, is_too_deep ? PMTAP_LOSS_DEPTH : PMTAP_LOSS_PATHS, 1);
    if (!thread->folded)
        other = pmtap_tree_child(thread, current, PMTAP_NODE_REGION, PMTAP_OTHER_ID, 0);
    if (other) {
        beginning = prepare_node(thread, other);
        pmtap_store(&thread->other_token, token_of(other, other->edges + 1));
        pmtap_release(&thread->has_other, true);
    } else {
        if (thread->has_other)
            pmtap_bump(&current->edges, 2);
        if (thread->is_showing)
            pmtap_count_loss(thread, PMTAP_LOSS_FOLDED_REGIONS, 1);
    }
    if (thread->folded < PMTAP_FOLDED_NAMES)
        thread->folded_names[thread->folded] = name;
    thread->folded++;
    return beginning;
}

struct pmtap_beginning pmtap_region_prepare(struct pmtap_thread *thread, pmtap_id name,
                                            uint32_t context)
{
    if (pmtap_unlikely(!thread->has_opened_backends))
        pmtap_counters_open(thread);
    if (name == PMTAP_OTHER_ID)
        pmtap_count_loss(thread, PMTAP_LOSS_NAMES, 1);
    struct pmtap_node *up = thread->current, *node = NULL;
    if (context == pmtap_node_index(up))
        context = 0;
    if (!thread->folded && up->depth < pmtap_recorder.max_depth) {
        node = context ? NULL : pmtap_tree_guess(up, name);
        node = node ? node : pmtap_tree_child(thread, up, PMTAP_NODE_REGION, name, context);
    }
    return node ? prepare_node(thread, node) : fold(thread, name);
}

static void close_current(struct pmtap_thread *thread, const struct pmtap_ending_reading *reading,
                          bool is_finished)
{
    struct pmtap_node *node = thread->current;
    uint64_t token = pmtap_region_token(thread);
    if (node->showing == PMTAP_DEFERRED &&
        (!is_finished ||
         pmtap_elapsed(pmtap_node_last_edge(node), reading->ticks) >= pmtap_recorder.min_ticks))
        pmtap_timeline_reveal(thread);
    if (reading->readers)
        pmtap_counters_add(node, reading->columns, reading->readers);
    pmtap_close_call(thread, node, reading->ticks,
                     is_finished ? PMTAP_RAW_END : PMTAP_RAW_UNFINISHED_END,
                     node->showing == PMTAP_SHOWN);
    if (node->showing == PMTAP_DEFERRED)
        pmtap_count_loss(thread, PMTAP_LOSS_SHORT_REGIONS, 1);
    if (!is_finished)
        pmtap_bump(&node->region.unfinished, 1);
    pmtap_store(&thread->has_other, false);
    if (thread->readers)
        pmtap_counters_announce(thread, false, token, node->name);
}

/* Ends the folded calls from `level` up; all but that one are unfinished. */
static PMTAP_COLD void unfold(struct pmtap_thread *thread, uint32_t level,
                              const struct pmtap_ending_reading *reading, bool is_finished)
{
    uint32_t unfinished = thread->folded - level - 1;
    thread->folded = level;
    if (!thread->has_other)
        return;
    pmtap_bump(&thread->current->region.unfinished, unfinished);
    if (level == 0)
        close_current(thread, reading, is_finished);
}

/* Only the outer folded calls' names are kept. Deeper ones are taken to end in order. */
static bool close_folded(struct pmtap_thread *thread, pmtap_id name,
                         const struct pmtap_ending_reading *reading)
{
    for (uint32_t level = thread->folded; level-- > 0;) {
        if (level >= PMTAP_FOLDED_NAMES || thread->folded_names[level] == name) {
            unfold(thread, level, reading, true);
            return true;
        }
    }
    return false;
}

static PMTAP_COLD void abandon_above(struct pmtap_thread *thread, const struct pmtap_node *node,
                                     const struct pmtap_ending_reading *reading)
{
    if (thread->folded)
        unfold(thread, 0, reading, false);
    while (thread->current != node)
        close_current(thread, reading, false);
}

static bool close_named(struct pmtap_thread *thread, pmtap_id name,
                        const struct pmtap_ending_reading *reading)
{
    struct pmtap_node *node = thread->has_other ? thread->current->up : thread->current;
    while (node && node->name != name)
        node = node->up;
    if (!node)
        return false;
    abandon_above(thread, node, reading);
    close_current(thread, reading, true);
    return true;
}

void pmtap_region_close(struct pmtap_thread *thread, pmtap_id name,
                        const struct pmtap_ending_reading *reading)
{
    if (close_folded(thread, name, reading) || close_named(thread, name, reading)) {
        if (name == pmtap_recorder.step_region)
            pmtap_schedule_step(thread);
    } else if (!pmtap_local.has_inherited_regions || thread->current->up) {
        pmtap_tally_add(pmtap_tree_tally(thread, PMTAP_NODE_STRAY_END, name, 0), 0, 0, 0);
    }
}

PMTAP_COLD void pmtap_regions_abandon(struct pmtap_thread *thread)
{
    struct pmtap_ending_reading reading;
    if (!thread->folded && !thread->current->up)
        return;
    pmtap_region_stop(thread, &reading);
    abandon_above(thread, &thread->root, &reading);
}

uint64_t pmtap_region_cost(bool is_shown)
{
    enum { PAIRS = 32, NAME = 0 };
    uint64_t records[PMTAP_PAIR_BYTES / sizeof(uint64_t) * PAIRS], least = UINT64_MAX;
    struct pmtap_thread thread = {.is_showing = is_shown};
    struct pmtap_node node = {.up = &thread.root, .showing = is_shown}, *link = &node;
    thread.root.links = &link;
    thread.current = &thread.root;
    for (int attempt = 0; attempt < 4; attempt++) {
        thread.cursor = records;
        thread.room = sizeof records;
        uint64_t start = pmtap_ticks();
        for (int pair = 0; pair < PAIRS; pair++) {
            pmtap_fast_begin_on(&thread, NAME);
            pmtap_fast_end_on(&thread, NAME);
            /* A slower clock is what costs, where the fast path is closed for lack of a counter. */
            for (int edge = 0; edge < 2 && !pmtap_clock_is_counter; edge++)
                pmtap_now_ns();
            __asm__ volatile("" : : "r"(&thread) : "memory");
        }
        least = pmtap_min(least, pmtap_elapsed(start, pmtap_ticks()));
    }
    return least * 1000 / PAIRS;
}
