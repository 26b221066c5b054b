/* Two sets of runs, set against each other by call path. docs/commands.md has the rules. */
#ifndef PMTAP_DIFF_DIFF_H
#define PMTAP_DIFF_DIFF_H

#include "diff/conditions.h"
#include "diff/quantity.h"

struct diff_options {
    const char *metric, *root;
    bool is_flat, shows_all;
    enum preference better; /* BETTER_UNKNOWN leaves it to the metric */
    uint64_t min_ns;
    bool has_gate;
    double limit_percent;
    unsigned allowed; /* a bit for each enum obstacle */
};

/* A region or a kernel, over the runs of one side. */
struct sample {
    uint32_t runs;  /* that have the region or kernel */
    double *values; /* of those that have a value, in ascending order once settled */
    size_t count;
    struct reading reading; /* the median, as doubtful as any run's value */
    double low, high;       /* the spread, in which the true median is likely to be */
    double calls, ns;       /* means over `runs`; `ns` is what --min-time is set against */
    uint32_t members;       /* the most that entered a region */
    bool applies;
};

enum change {
    CHANGE_NONE, /* the metric does not apply */
    CHANGE_ABSENT,
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_SAME,
    CHANGE_WITHIN_SPREAD,
    CHANGE_BETTER,
    CHANGE_WORSE,
    CHANGE_HIGHER, /* these two where neither is known to be better */
    CHANGE_LOWER
};

enum verdict { VERDICT_SKIPPED, VERDICT_PASSED, VERDICT_UNDECIDED, VERDICT_REGRESSED };

struct item {
    uint32_t path;             /* of a region, in the diff's dictionary */
    uint32_t symbol, category; /* of a device's work; the symbol is 0 for a region */
    size_t parent;             /* the position + 1 of the item above it, or 0 */
    size_t depth;
    struct sample sides[SIDES];

    enum change change;
    double difference, percent; /* B less A; NaN without both, and the latter infinite from 0 */
    enum verdict verdict;
    enum obstacle obstacle; /* why it is undecided */
};

struct items {
    struct item *all; /* once settled: each before its children, and the longest first */
    size_t count;
    struct map by_key;
};

struct diff_side {
    const char *path;
    const struct catalog *catalog;
    uint32_t members, ranks; /* the most of any run */
};

struct diff {
    struct diff_options options;
    struct quantity quantity;
    struct diff_side sides[SIDES];
    struct dictionary dictionary; /* only its paths and names, which also hold reasons */
    struct items regions, work;
    double longest_ns; /* of any run, or of its root */
    struct conditions conditions;
    struct lines warnings;

    enum verdict verdict; /* skipped without a gate */
    size_t verdicts[VERDICT_REGRESSED + 1];
};

void diff_start(struct diff *diff, const struct diff_options *options);

/* Reads the catalog's selected runs, one process at a time. A comes first. The first `unread` of
 * the catalog's warnings are about files that it could not use. It must outlive the diff. */
void diff_add_side(struct diff *diff, enum side side, const char *path,
                   const struct catalog *catalog, size_t unread);

/* Works out changes and verdicts, and puts the items in order. */
void diff_settle(struct diff *diff);
void diff_free(struct diff *diff);

static inline bool diff_allows(const struct diff *diff, enum obstacle obstacle)
{
    return diff->options.allowed >> obstacle & 1;
}

static inline bool diff_is_repeated(const struct diff *diff)
{
    return diff->conditions.runs[SIDE_A] > 1 || diff->conditions.runs[SIDE_B] > 1;
}

static inline bool item_is_total(const struct item *item)
{
    return !item->symbol && item->path == WHOLE_PROCESS;
}

/* Once settled. Null with a root. */
static inline const struct item *diff_total(const struct diff *diff)
{
    return diff->regions.count && item_is_total(diff->regions.all) ? diff->regions.all : NULL;
}

static inline bool item_is_estimated(const struct item *item)
{
    return item->sides[SIDE_A].reading.standing == ESTIMATED ||
           item->sides[SIDE_B].reading.standing == ESTIMATED;
}

/* That of the side on which it took longer. */
double item_ns(const struct item *item);

#endif
