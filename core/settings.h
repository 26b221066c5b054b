/* The core's own keys, and their checked values. */
#ifndef PMTAP_SETTINGS_H
#define PMTAP_SETTINGS_H

#include "config.h"
#include "pmtap_plugin.h"
#include "sync.h"

/* Sizes are in bytes and times in nanoseconds. */
struct pmtap_settings {
    const char *output, *backends, *plugin_path, *arena_dir, *run_id, *when_full, *timeline_ranks;
    uint64_t buffer_size, timeline, timeline_min_duration, max_file_size;
    uint64_t flush_interval, io_timeout, children, short_commands, strict;
    uint64_t max_paths, max_names, max_threads, max_depth;
    struct {
        uint64_t skip_first, wait, warmup, active, repeat;
        const char *step_region;
    } schedule;
    struct {
        uint64_t max_files;
        const char *include, *exclude;
    } io;
};

struct pmtap_key {
    const char *section;
    pmtap_option option;
    size_t offset; /* in struct pmtap_settings */
    uint64_t least, most;
};

PMTAP_HIDDEN_DATA struct pmtap_settings pmtap_settings;

/* Ends with a null section. */
PMTAP_HIDDEN_DATA const struct pmtap_key pmtap_keys[];

/* Reads PMTAP_SITE_CONFIG, `path` if given, PMTAP_CONFIG and the variables, in that order. */
void pmtap_settings_gather(const char *path);

/* Fills pmtap_settings from what was read. A bad value is reported and has no effect. */
void pmtap_settings_apply(void);

/* Whether one of the core's keys has taken the setting, or would have if its value were good. */
bool pmtap_setting_is_core(const struct pmtap_setting *setting);

/* Offer one key, or each of the core's, spelt SECTION.KEY. */
void pmtap_settings_offer_key(struct pmtap_nearest *nearest, const char *section, const char *key);
void pmtap_settings_offer(struct pmtap_nearest *nearest);

/* Takes the next item of `backends`: a path, or a name in lower case. Commas part them, and blanks
 * part names. `item` needs room for the list. False at the end. */
bool pmtap_next_backend(const char **list, char *item);

/* A variable that is set and not empty, or null. */
const char *pmtap_variable(const char *name);

#endif
