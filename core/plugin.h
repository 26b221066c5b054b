/* The backends that the settings choose: finding, loading and checking them. */
#ifndef PMTAP_CORE_PLUGIN_H
#define PMTAP_CORE_PLUGIN_H

#include "format.h"
#include "pmtap_plugin.h"
#include "worker.h"

#define PMTAP_PLUGIN_LIMIT 16
#define PMTAP_READER_LIMIT 8

struct pmtap_plugin {
    pmtap_host host; /* first, so that a service finds its plugin */
    pmtap_backend table;
    void *self; /* this and all below start as zeros at each open */
    pmtap_id name;
    int declined; /* the result of open */
    bool is_opening, is_open, has_warned;
    uint32_t has_started;

    /* Thread counters. Its first column counts the calls in which the others were read. */
    uint32_t first_column, slot_count;
    uint8_t *thread_states;

    struct pmtap_worker worker;
    uint64_t poll_deadline_ns;
};

struct pmtap_plugins {
    uint32_t count, column_count;
    bool has_failure; /* a named backend could not be loaded, or auto found none */
    struct pmtap_plugin all[PMTAP_PLUGIN_LIMIT];
    pmtap_id column_metrics[PMTAP_COLUMN_LIMIT]; /* 0 for a column that counts calls */

    /* The open backends that have callbacks on measured threads. */
    uint32_t reader_count;
    struct pmtap_plugin *readers[PMTAP_READER_LIMIT];
    uint8_t listeners; /* a bit for each of them that wants to hear of edges or steps */
};

PMTAP_HIDDEN_DATA struct pmtap_plugins pmtap_plugins;

#define PMTAP_EACH_PLUGIN(plugin)                            \
    for (struct pmtap_plugin * (plugin) = pmtap_plugins.all; \
         (plugin) < pmtap_plugins.all + pmtap_plugins.count; (plugin)++)

/* Loads what `backends` names, from `linked` if given and otherwise from plugin_path, then reports
 * each setting that neither the core nor a backend knows. Call after pmtap_settings_apply. */
void pmtap_plugins_load(const pmtap_entry *linked);

/* Fills in the services. */
void pmtap_host_init(pmtap_host *host, uint32_t flags);

/* Offers the name of each backend that could be loaded. */
void pmtap_plugins_offer(pmtap_offer offer, void *listener);

/* For a backend that has settings but is not loaded: true if auto cannot load it, which is said. */
bool pmtap_plugins_warn_if_lost(const char *name);

/* The second half of pmtap_plugins_load. */
void pmtap_plugins_check_keys(void);

const pmtap_option *pmtap_plugin_option(const struct pmtap_plugin *plugin, const char *key);

#endif
