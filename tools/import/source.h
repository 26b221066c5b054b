/* A vendor's CSV export, read as a backend would report it. An error is printable text,
 * "FILE:LINE: what is wrong", which the caller frees. */
#ifndef PMTAP_IMPORT_SOURCE_H
#define PMTAP_IMPORT_SOURCE_H

#include <pmtap_plugin.h>
#include <stdbool.h>

#include "reader/text.h"

enum source_clock {
    SOURCE_BOOT_CLOCK, /* since the machine started: rocprof's CLOCK_BOOTTIME */
    SOURCE_WALL_CLOCK  /* since 1970 */
};

struct source_options {
    const char *group_root; /* lib/pmtap/groups, which has a directory for each backend */
    const char *groups;     /* names and paths, with commas; null: all that the counters serve */
    const char *arch;       /* such as gfx90a; null: as the files say */
    bool by_operator;       /* name an Ascend kernel by its operator, not by its type and core */
    bool has_dispatch;      /* take only the rows with this dispatch or task id */
    uint64_t dispatch;
};

#define SOURCE_UNNUMBERED UINT32_MAX

struct source_device {
    uint32_t number;   /* in the file: a GPU's KFD node or id, an NPU's id; or SOURCE_UNNUMBERED */
    const char *name;  /* such as "gpu0" */
    const char *model; /* may be null */
};

/* One process's rows. The texts last until import_source_close. */
struct import_source {
    const char *backend; /* "amd" or "ascend" */
    const char *format;  /* for the user, such as "rocprofv3 counter collection" */
    enum source_clock clock;
    uint64_t row_count, begin_ns, end_ns; /* of the activities, on that clock; at least one row */
    const char *host_name, *command;      /* null if the files do not say */
    uint32_t pid;                         /* 0 likewise */
    bool has_several_pids;
    struct source_device *devices;
    size_t device_count;
    struct source_reader *reader;
    bool is_empty; /* import_source_open failed because there is a header and no row */
};

/* Where the rows go. Of the host, only define, add_metric, intern, emit and log are called. */
struct source_target {
    const pmtap_host *host;
    int64_t shift_ns;        /* added to every time */
    const pmtap_id *devices; /* null, or for each of the source's: its id, or 0 to define it */
};

/* Adds a path for import_source_open for each process's export that is at or below `path`: `path`
 * itself if it is a file. These paths are not made printable. Returns an error if there is none,
 * or a directory cannot be read. */
char *source_find(const char *path, struct lines *found);

/* Recognises a file or a directory and reads it through, so that bad input shows before anything is
 * written. Returns an error, and then needs no import_source_close. The options must last. */
char *import_source_open(struct import_source *source, const char *path,
                         const struct source_options *options);

/* Reads it again, once. Describes tracks, metrics and formulas, possibly between records, and emits
 * a PMTAP_RECORD_ACTIVITY with its values for each row, in the files' order. A log line with a
 * negative status is a warning for the user. Returns an error only if a file has changed since. */
char *source_emit(struct import_source *source, const struct source_target *target);

void import_source_close(struct import_source *source);

#endif
