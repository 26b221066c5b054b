#include "counters.h"

#include <string.h>

#include "memory.h"
#include "schedule.h"

bool pmtap_counters_reserve(uint32_t slots)
{
    bool has_all = true;
    pmtap_plugins.listeners = 0;
    for (uint32_t bit = 0; bit < pmtap_plugins.reader_count; bit++) {
        struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        plugin->thread_states = pmtap_memory_take(slots * pmtap_state_size(plugin), false);
        has_all &= plugin->thread_states != NULL;
        if ((plugin->table.region_edge || plugin->table.thread_step) &&
            !(plugin->declined & PMTAP_OPEN_NO_EDGES))
            pmtap_plugins.listeners |= 1u << bit;
    }
    return has_all;
}

PMTAP_APART uint8_t pmtap_counters_read(const struct pmtap_thread *thread, uint64_t *columns)
{
    return pmtap_counters_read_inline(thread, columns);
}

/* For the report's estimate of pmtap's cost. It also brings in the pages that a read needs. */
static void time_reads(const struct pmtap_thread *thread)
{
    uint64_t columns[PMTAP_COLUMN_LIMIT], least = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t start = pmtap_ticks();
        pmtap_counters_read(thread, columns);
        least = pmtap_min(least, pmtap_elapsed(start, pmtap_ticks()));
    }
    pmtap_store(&pmtap_recorder.arena.header->read_ticks, 1000 * least);
}

void pmtap_counters_open(struct pmtap_thread *thread)
{
    uint8_t readers = 0;
    pmtap_callbacks_begin();
    for (uint32_t bit = 0; bit < pmtap_plugins.reader_count; bit++) {
        const struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        void *state = memset(pmtap_state_of(plugin, thread), 0, pmtap_state_size(plugin));
        if (!plugin->table.thread_open ||
            plugin->table.thread_open(plugin->self, state, thread->tid) >= 0)
            readers |= 1u << bit;
    }
    pmtap_callbacks_end();
    thread->readers = readers;
    thread->has_opened_backends = true;
    thread->step = 0;
    if (readers && pmtap_plugins.column_count &&
        !pmtap_load(&pmtap_recorder.arena.header->read_ticks))
        time_reads(thread);
}

void pmtap_counters_close(struct pmtap_thread *thread)
{
    pmtap_callbacks_begin();
    PMTAP_EACH_READER (bit, thread->readers) {
        const struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        if (plugin->table.thread_close)
            plugin->table.thread_close(plugin->self, pmtap_state_of(plugin, thread));
    }
    pmtap_callbacks_end();
    thread->readers = 0;
    thread->has_opened_backends = false;
}

void pmtap_counters_announce(struct pmtap_thread *thread, bool is_begin, uint64_t token,
                             pmtap_id name)
{
    if (!pmtap_counters_have_listeners(thread))
        return;
    pmtap_phase phase = pmtap_schedule_phase();
    const struct pmtap_entry *entry = pmtap_catalog_entry(name, PMTAP_PROFILE_STRING);
    pmtap_callbacks_begin();
    PMTAP_EACH_READER (bit, thread->readers & pmtap_plugins.listeners) {
        const struct pmtap_plugin *plugin = pmtap_plugins.readers[bit];
        void *state = pmtap_state_of(plugin, thread);
        if (plugin->table.thread_step && thread->step != phase.step)
            plugin->table.thread_step(plugin->self, state, &phase);
        if (plugin->table.region_edge && entry)
            plugin->table.region_edge(plugin->self, state, is_begin, token,
                                      (const char *)entry->bytes);
    }
    pmtap_callbacks_end();
    thread->step = phase.step;
}
