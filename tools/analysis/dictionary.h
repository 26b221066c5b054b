/* Numbers the names, call paths and metrics of a run, so that its processes can be compared. */
#ifndef PMTAP_ANALYSIS_DICTIONARY_H
#define PMTAP_ANALYSIS_DICTIONARY_H

#include "reader/profile.h"

/* The empty path, which stands for the whole process. A parent's number is below its child's. */
#define WHOLE_PROCESS 0u

/* The library of the io hook. Its calls carry no messages. */
#define IO_LIBRARY "io"

struct path {
    uint32_t parent, name, depth;
    uint32_t library; /* the name of the one whose call this is; 0 for a program's region */
    bool is_selected; /* at or below the root that the user asked for */
    bool was_entered;
    uint32_t namesakes; /* of a one-name path: selected, entered paths that end with that name */
};

struct metric {
    uint32_t name, unit;
    bool is_count;      /* from pmtap_count */
    bool was_counted;   /* a counter that some process has columns for */
    bool is_of_process; /* a counter of all threads, which one of them reads */
    bool is_of_node;    /* regions have a part of their node's total */
    uint32_t reason;    /* why some process has it absent or estimated */

    /* A device's counter, which was measured in kernels or in regions. */
    bool is_of_device, is_level, is_in_kernels, is_in_regions;
};

/* All are numbers in the run's names. An input's source is as from dictionary_source. */
struct formula {
    uint32_t name, text, unit, help, group;
    uint32_t role, roof, peak; /* its part in a roofline; 0: none */
    struct formula_alias {
        uint32_t name, source;
    } * inputs;
    size_t input_count;
};

struct dictionary {
    const char *root; /* null, or the last names of a path, joined by slashes */
    struct names names;
    struct path *paths;
    struct metric *metrics;
    size_t path_count, metric_count;
    struct map paths_by_parent, metrics_by_name;
    struct formula *formulas;
    size_t formula_count;
    struct map formulas_by_name;
    struct names formula_keys;

    /* By source: a metric + 1, and why some process lacks it. */
    struct map counters, device_counters, absences;
};

void dictionary_init(struct dictionary *dictionary, const char *root);
void dictionary_free(struct dictionary *dictionary);

uint32_t dictionary_path(struct dictionary *dictionary, uint32_t parent, uint32_t name);

/* The same, for a path that a thread has entered. */
uint32_t dictionary_enter(struct dictionary *dictionary, uint32_t parent, uint32_t name);

/* Says that a path, and so its name, is a call of a library. The first library stands. */
void dictionary_give_to_library(struct dictionary *dictionary, uint32_t path, uint32_t library);

/* The one-name path under which a flat profile lists `path`. */
uint32_t dictionary_flatten(struct dictionary *dictionary, uint32_t path);

/* If a counter and a count have one name, the later gets a suffix. */
uint32_t dictionary_metric(struct dictionary *dictionary, struct text name, bool is_count);

/* Numbers a backend's name for a metric, by which formulas know it. */
uint32_t dictionary_source(struct dictionary *dictionary, struct text backend, struct text name);

uint32_t dictionary_device_counter(struct dictionary *dictionary,
                                   const struct profile_metric *definition);

/* The metric + 1, or 0; the formula, or null. */
uint32_t metric_named(const struct dictionary *dictionary, struct text name);
const struct formula *formula_named(const struct dictionary *dictionary, struct text name);

struct text path_name(const struct dictionary *dictionary, uint32_t path);
bool path_is_io(const struct dictionary *dictionary, uint32_t path);
struct text metric_name(const struct dictionary *dictionary, uint32_t metric);

/* Whether the user's `word` is the path's last names, joined by slashes. */
bool path_is_spelt(const struct dictionary *dictionary, uint32_t path, const char *word);

/* The paths from the top down to `path`, as many as its depth. The caller frees them. */
uint32_t *path_lineage(const struct dictionary *dictionary, uint32_t path);

/* All the names, joined by slashes. The caller frees it. */
struct text path_joined(const struct dictionary *dictionary, uint32_t path);

#endif
