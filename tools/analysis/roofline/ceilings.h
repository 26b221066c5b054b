/* A CPU's peak FLOP/s and bandwidths, from a file that `pmtap ceilings` or a user has written.
 * docs/commands.md describes it. */
#ifndef PMTAP_ANALYSIS_CEILINGS_H
#define PMTAP_ANALYSIS_CEILINGS_H

#include "reader/catalog.h"

#define CEILINGS_KEY "pmtap_ceilings"

enum { CEILINGS_FORMAT = 1, CEILINGS_FILE_MAX = 65536 };

/* FLOP/s, then bytes a second. */
enum ceiling {
    CEILING_DOUBLE,
    CEILING_SINGLE,
    CEILING_L1,
    CEILING_L2,
    CEILING_L3,
    CEILING_MEMORY,
    CEILING_KINDS
};

/* "double", "single", "L1", "L2", "L3" or "memory". */
const char *ceiling_name(enum ceiling kind);

/* "FLOP/s" or "B/s". */
const char *ceiling_unit(enum ceiling kind);

/* What so many cores of one host reach together. */
struct ceiling_set {
    uint32_t cores;
    double values[CEILING_KINDS]; /* 0: absent */
    char *reasons[CEILING_KINDS]; /* for that; may be null */
};

/* The strings are printable. All but the path may be null. */
struct ceilings {
    char *path;
    char *model, *host, *date, *vectors;
    char *measured_by;        /* null in a file that was written by hand */
    struct ceiling_set *sets; /* at least one, by rising number of cores */
    size_t set_count;
    struct lines warnings; /* of the measurement, such as that the host was busy */
};

/* Returns null, or "FILE:LINE: what is wrong", which the caller frees. Free `ceilings` either way.
 */
char *ceilings_read(struct ceilings *ceilings, const char *path);
void ceilings_free(struct ceilings *ceilings);

/* Whether a regular file starts like one of these, whatever is wrong with the rest. */
bool is_ceilings_file(const char *path);

struct ceiling_value {
    double value;       /* 0: absent */
    bool is_estimated;  /* an upper bound, scaled from other numbers of cores */
    const char *reason; /* if absent; it lasts as long as the ceilings */
};

/* For `cores` busy cores of one host. */
struct ceiling_value ceilings_at(const struct ceilings *ceilings, enum ceiling kind,
                                 uint32_t cores);

/* The files that a report may choose from. It starts zeroed. */
struct ceilings_shelf {
    struct ceilings *items;
    size_t count;
    bool is_named; /* by the user */
};

/* For each --ceilings FILE. Returns as ceilings_read does. */
char *ceilings_shelf_add(struct ceilings_shelf *shelf, const char *path);

/* Unless files were named, finds them by content: in each of `paths` and in each directory that
 * holds one of the catalog's recordings. A bad one makes a warning. */
void ceilings_shelf_search(struct ceilings_shelf *shelf, const struct catalog *catalog,
                           char *const *paths, size_t path_count, struct lines *warnings);
void ceilings_shelf_free(struct ceilings_shelf *shelf);

/* The best for a host, or null. Either text is empty if unknown. Those of another CPU model are
 * taken only if the user named them. It warns of that, of a guess and of a disturbed measurement,
 * but adds no line that `warnings` already has. */
const struct ceilings *ceilings_choose(const struct ceilings_shelf *shelf, struct text model,
                                       struct text host, struct lines *warnings);

#endif
