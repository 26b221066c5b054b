/* The backends' callbacks on measured threads. */
#ifndef PMTAP_COUNTERS_H
#define PMTAP_COUNTERS_H

#include "plugin.h"
#include "recorder.h"

#define PMTAP_EACH_READER(bit, readers)                                                 \
    for (unsigned rest_ = (readers), (bit); rest_ && ((bit) = __builtin_ctz(rest_), 1); \
         rest_ &= rest_ - 1)

/* Takes private memory for each backend's state in so many slots. */
bool pmtap_counters_reserve(uint32_t slots);

/* At a thread's first region, and when it leaves its slot. */
void pmtap_counters_open(struct pmtap_thread *thread);
void pmtap_counters_close(struct pmtap_thread *thread);

/* Tells the backends of a region's edge, and of a step that they have not seen. With a `name` of 0,
 * only of the step. */
void pmtap_counters_announce(struct pmtap_thread *thread, bool is_begin, uint64_t token,
                             pmtap_id name);

static inline bool pmtap_counters_have_listeners(const struct pmtap_thread *thread)
{
    return thread->readers & pmtap_plugins.listeners;
}

static inline uint64_t *pmtap_node_begin_columns(const struct pmtap_node *node)
{
    return pmtap_node_columns(node) + pmtap_recorder.arena.sizes.columns;
}

static inline size_t pmtap_state_size(const struct pmtap_plugin *plugin)
{
    return pmtap_round_up(plugin->table.thread_bytes, 64);
}

static inline void *pmtap_state_of(const struct pmtap_plugin *plugin,
                                   const struct pmtap_thread *thread)
{
    return plugin->thread_states + thread->index * pmtap_state_size(plugin);
}

/* Fills in the columns, and returns a bit for each backend that could. */
uint8_t pmtap_counters_read(const struct pmtap_thread *thread, uint64_t *columns);

/* The same without a frame of its own: a system call wipes the CPU's predictions of returns. */
PMTAP_INLINE uint8_t pmtap_counters_read_inline(const struct pmtap_thread *thread,
                                                uint64_t *columns)
{
    uint8_t readers = 0;
    PMTAP_EACH_READER (bit, thread->readers) {
        const struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        if (plugin->slot_count &&
            plugin->table.thread_read(plugin->self, pmtap_state_of(plugin, thread),
                                      columns + plugin->first_column + 1) >= 0)
            readers |= 1u << bit;
    }
    return readers;
}

/* Adds what was counted since the node's begin. */
static inline void pmtap_counters_add(struct pmtap_node *node, const uint64_t *columns,
                                      uint8_t readers)
{
    uint64_t *sums = pmtap_node_columns(node);
    const uint64_t *at_begin = pmtap_node_begin_columns(node);
    PMTAP_EACH_READER (bit, readers & node->readers) {
        const struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        uint32_t first = plugin->first_column;
        for (uint32_t column = first + 1; column <= first + plugin->slot_count; column++)
            pmtap_bump(&sums[column], columns[column] - at_begin[column]);
        pmtap_bump(&sums[first], 1);
    }
}

#endif
