/* Numbers the names, call paths and metrics of a run, so that its processes can be compared. */
#ifndef PMTAP_ANALYSIS_DICTIONARY_H
#define PMTAP_ANALYSIS_DICTIONARY_H

#include "reader/map.h"

/* The empty path, which stands for the whole process. A parent's number is below its child's. */
#define WHOLE_PROCESS 0u

struct path {
    uint32_t parent, name, depth;
    bool is_selected; /* at or below the root that the user asked for */
    bool was_entered;
    uint32_t namesakes; /* of a one-name path: selected, entered paths that end with that name */
};

struct metric {
    uint32_t name, unit;
    bool is_count;    /* from pmtap_count */
    bool was_counted; /* a counter that some process has columns for */
    uint32_t reason;  /* why some process has it absent or estimated */
};

struct dictionary {
    const char *root; /* null, or the last names of a path, joined by slashes */
    struct names names;
    struct path *paths;
    struct metric *metrics;
    size_t path_count, metric_count;
    struct map paths_by_parent, metrics_by_name;
};

void dictionary_init(struct dictionary *dictionary, const char *root);
void dictionary_free(struct dictionary *dictionary);

uint32_t dictionary_path(struct dictionary *dictionary, uint32_t parent, uint32_t name);

/* The same, for a path that a thread has entered. */
uint32_t dictionary_enter(struct dictionary *dictionary, uint32_t parent, uint32_t name);

/* The one-name path under which a flat profile lists `path`. */
uint32_t dictionary_flatten(struct dictionary *dictionary, uint32_t path);

/* If a counter and a count have one name, the later gets a suffix. */
uint32_t dictionary_metric(struct dictionary *dictionary, struct text name, bool is_count);

struct text path_name(const struct dictionary *dictionary, uint32_t path);
struct text metric_name(const struct dictionary *dictionary, uint32_t metric);

/* The paths from the top down to `path`, as many as its depth. The caller frees them. */
uint32_t *path_lineage(const struct dictionary *dictionary, uint32_t path);

/* All the names, joined by slashes. The caller frees it. */
struct text path_joined(const struct dictionary *dictionary, uint32_t path);

#endif
