#include "tree.h"

#include "memory.h"

#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

enum { MOVE_LIMIT = 8 };

/* Open addressing over all threads' nodes. It holds the truth; the links are only a cache. */
static struct {
    uint32_t *nodes;
    uint32_t mask;
} table;

bool pmtap_tree_reserve(uint32_t node_limit)
{
    uint32_t size = 1;
    while (size < node_limit + node_limit / 2)
        size *= 2;
    table.mask = size - 1;
    table.nodes = pmtap_memory_take(size * sizeof *table.nodes, true);
    return table.nodes;
}

/* Node 0 is nobody's child, so a link to it needs no test for null. */
void pmtap_tree_start(void)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    struct pmtap_node *nobody = pmtap_node_at(arena, 0);
    arena->header->nodes_used = 1;
    for (uint32_t i = 0, count = arena->link_count; i < count; i++)
        arena->links[i] = nobody;
}

static uint64_t scatter(uint64_t value)
{
    value *= SCATTER;
    return (value ^ value >> 32) * SCATTER >> 32;
}

/* All nodes' rows of links overlap in one array, which is why it is small. */
static void place_links(struct pmtap_node *node)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint64_t place = scatter((uintptr_t)node + node->moves) * arena->node_limit >> 32;
    pmtap_store(&node->links, arena->links + place);
}

static bool is_in_use(struct pmtap_node **cell)
{
    const struct pmtap_node *holder = pmtap_acquire(cell);
    return holder->up && pmtap_load(&holder->up->links) + holder->name == cell;
}

/* Two children that took turns in one cell would both miss every time. */
static void link(struct pmtap_node *child)
{
    struct pmtap_node *up = child->up;
    while (is_in_use(&up->links[child->name])) {
        if (up->moves == MOVE_LIMIT || pmtap_load(&up->links[child->name]) == child)
            return;
        up->moves++;
        place_links(up);
    }
    pmtap_release(&up->links[child->name], child);
}

void pmtap_tree_plant(struct pmtap_thread *thread)
{
    struct pmtap_node *root = &thread->root;
    root->kind = PMTAP_NODE_ROOT;
    root->begin_match = root->end_match = PMTAP_NO_MATCH;
    place_links(root);
    pmtap_release(&thread->current, root);
}

/* The reserve is for (other), also as an activity, and for counts that have no region. Part of it
 * is kept so that every thread can have (other) at its top. */
static bool take_path(const struct pmtap_node *up, enum pmtap_node_kind kind, pmtap_id name)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    bool is_other = kind == PMTAP_NODE_REGION && name == PMTAP_OTHER_ID;
    bool is_at_top = up->kind == PMTAP_NODE_ROOT;
    bool is_last_resort =
        kind == PMTAP_NODE_COUNT || (kind == PMTAP_NODE_ACTIVITY && name == PMTAP_OTHER_ID);
    uint32_t unused, reserve = pmtap_other_limit(&arena->sizes);
    if (!is_other || !is_at_top)
        reserve -= arena->sizes.threads;
    /* A thousand kinds of kernel must leave room for the regions. */
    uint32_t limit = arena->sizes.paths;
    if (kind == PMTAP_NODE_ACTIVITY || kind == PMTAP_NODE_VALUE)
        limit -= limit / 4;
    return pmtap_take(&arena->header->paths_used, 1, limit, &unused) ||
           ((is_other || (is_last_resort && is_at_top)) &&
            pmtap_take(&arena->header->others_used, 1, reserve, &unused));
}

static struct pmtap_node *make(struct pmtap_thread *thread, struct pmtap_node *up,
                               enum pmtap_node_kind kind, pmtap_id name, uint32_t detail)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint32_t index = pmtap_fetch_add(&arena->header->nodes_used, 1);
    struct pmtap_node *node = pmtap_node_at(arena, index);
    bool is_plain = kind == PMTAP_NODE_REGION && name != PMTAP_OTHER_ID;
    node->up = up;
    node->up_index = pmtap_node_index(up);
    node->begin_word = (uint64_t)index << 32;
    node->begin_match = is_plain && !detail ? name : PMTAP_NO_MATCH;
    node->end_match = is_plain && name != pmtap_recorder.step_region ? name : PMTAP_NO_MATCH;
    node->name = name;
    node->detail = detail;
    node->depth = up->depth + 1;
    node->slot = (uint16_t)thread->index;
    node->made_ticks = pmtap_ticks();
    if (kind == PMTAP_NODE_REGION) {
        place_links(node);
        node->older = thread->newest_region;
        thread->newest_region = index;
    }
    /* Pairs with the acquire of whoever walks all nodes. */
    pmtap_release(&node->kind, kind);
    return node;
}

struct pmtap_node *pmtap_tree_child(struct pmtap_thread *thread, struct pmtap_node *up,
                                    enum pmtap_node_kind kind, pmtap_id name, uint32_t detail)
{
    uint64_t key =
        ((uint64_t)detail << 32 | name << 4 | kind) * SCATTER + (uintptr_t)up + thread->index;
    struct pmtap_node *node = NULL, *made = NULL;
    for (uint64_t place = scatter(key); !node; place++) {
        uint32_t *cell = &table.nodes[place & table.mask];
        uint32_t index = pmtap_acquire(cell);
        if (index) {
            struct pmtap_node *found = pmtap_node_at(&pmtap_recorder.arena, index);
            if (found->up == up && found->name == name && found->detail == detail &&
                found->kind == kind && found->slot == thread->index)
                node = found;
            continue;
        }
        if (!made && !take_path(up, kind, name))
            return NULL;
        made = made ? made : make(thread, up, kind, name, detail);
        if (pmtap_swap_if(cell, &index, pmtap_node_index(made)))
            node = made;
    }
    if (node->begin_match != PMTAP_NO_MATCH)
        link(node);
    return node;
}

struct pmtap_node *pmtap_tree_tally(struct pmtap_thread *thread, enum pmtap_node_kind kind,
                                    pmtap_id name, uint32_t track)
{
    bool is_of_region = kind == PMTAP_NODE_COUNT || kind >= PMTAP_NODE_BYTES_OUT;
    struct pmtap_node *up = is_of_region ? thread->current : &thread->root;
    struct pmtap_node *tally = pmtap_tree_child(thread, up, kind, name, track);
    if (!tally && up != &thread->root &&
        (tally = pmtap_tree_child(thread, &thread->root, kind, name, track)))
        pmtap_count_loss(thread, PMTAP_LOSS_MISPLACED_COUNTS, 1);
    if (!tally)
        pmtap_count_loss(thread, PMTAP_LOSS_TALLIES, 1);
    else if (name == PMTAP_OTHER_ID)
        pmtap_count_loss(thread, PMTAP_LOSS_NAMES, 1);
    return tally;
}

static struct pmtap_node *region_of(struct pmtap_thread *thread, uint64_t token)
{
    const struct pmtap_arena *arena = &pmtap_recorder.arena;
    uint32_t index = (uint32_t)(token >> PMTAP_TOKEN_CALL_BITS);
    struct pmtap_node *node = pmtap_node_at(arena, index < pmtap_node_end(arena) ? index : 0);
    return pmtap_acquire(&node->kind) == PMTAP_NODE_REGION ? node : &thread->root;
}

struct pmtap_node *pmtap_tree_activity(struct pmtap_thread *thread, uint64_t token, pmtap_id name,
                                       uint32_t track)
{
    struct pmtap_node *tally =
        pmtap_tree_child(thread, region_of(thread, token), PMTAP_NODE_ACTIVITY, name, track);
    if (!tally && name)
        tally = pmtap_tree_child(thread, &thread->root, PMTAP_NODE_ACTIVITY, PMTAP_OTHER_ID, track);
    if (!tally || tally->name == PMTAP_OTHER_ID)
        pmtap_count_loss(thread,
                         !tally                   ? PMTAP_LOSS_TALLIES
                         : name == PMTAP_OTHER_ID ? PMTAP_LOSS_NAMES
                                                  : PMTAP_LOSS_FOLDED_ACTIVITIES,
                         1);
    return tally;
}

double pmtap_to_double(uint64_t number)
{
    return (double)number;
}

void pmtap_tally_add(struct pmtap_node *tally, double value, uint64_t begin, uint64_t end)
{
    if (!tally)
        return;
    double sum = pmtap_double_of(tally->total) + value;
    if (!pmtap_is_finite(sum)) {
        pmtap_count_loss(NULL, PMTAP_LOSS_BAD_ARGUMENTS, 1);
        return;
    }
    bool is_first = tally->edges == 0;
    uint64_t bits = pmtap_bits_of(value);
    /* Releases, so that a reader who sees any new field also sees the odd `edges`. */
    pmtap_bump(&tally->edges, 1);
    if (is_first || value < pmtap_double_of(tally->tally.least))
        pmtap_release(&tally->tally.least, bits);
    if (is_first || value > pmtap_double_of(tally->tally.most))
        pmtap_release(&tally->tally.most, bits);
    if (is_first || begin < tally->tally.first_time)
        pmtap_release(&tally->tally.first_time, begin);
    if (end >= tally->tally.last_time) {
        pmtap_release(&tally->tally.last_time, end);
        pmtap_release(&tally->tally.last, bits);
    }
    pmtap_release(&tally->total, pmtap_bits_of(sum));
    pmtap_bump(&tally->edges, 1);
}

struct pmtap_node *pmtap_tree_find_bytes(struct pmtap_thread *thread, enum pmtap_node_kind kind,
                                         pmtap_id library)
{
    struct pmtap_node *tally = pmtap_tree_tally(thread, kind, library, 0);
    struct pmtap_node **cell = pmtap_tree_bytes_cell(thread->current, kind);
    if (tally && !is_in_use(cell))
        pmtap_release(cell, tally);
    return tally;
}

void pmtap_tree_retire(struct pmtap_thread *thread)
{
    for (uint32_t index = thread->newest_region; index;) {
        struct pmtap_node *node = pmtap_node_at(&pmtap_recorder.arena, index);
        index = node->older;
        if (node->edges == node->region.retired_edges)
            continue;
        uint64_t ticks = pmtap_elapsed(node->region.retired_total, node->total);
        pmtap_release(&node->region.longest, pmtap_max(node->region.longest, ticks));
        pmtap_release(&node->region.retired_total, node->total);
        pmtap_bump(&node->region.threads, 1);
        pmtap_release(&node->region.retired_edges, node->edges);
    }
}
