/* The metric that is compared, and how a run's regions and kernels give it. */
#ifndef PMTAP_DIFF_QUANTITY_H
#define PMTAP_DIFF_QUANTITY_H

#include "analysis/survey.h"
#include "report/metrics.h"

enum preference { BETTER_LOWER, BETTER_HIGHER, BETTER_UNKNOWN };

enum quantity_kind {
    OF_TIME,
    OF_MAX_TIME,
    OF_SELF,
    OF_CALLS,
    OF_PER_CALL,
    OF_DEVICE_TIME,
    OF_ENERGY,
    OF_RECORDED /* a counter, a count, a rate, a ratio or a formula */
};

struct quantity {
    enum quantity_kind kind;
    const char *word; /* as the user spelt it, less any "metric:" */

    /* Known once some run has it. */
    bool is_found;
    bool is_sum; /* and so a region's includes its children's, and differences can be ranked */
    enum preference better;
    struct text unit;
    struct names offered; /* the names that the runs have, for a hint */
};

struct quantity quantity_named(const char *word);
void quantity_free(struct quantity *quantity);
bool quantity_needs_timeline(const struct quantity *quantity);
bool quantity_includes_children(const struct quantity *quantity);

/* Whether its values are what --min-time is set against. */
bool quantity_is_duration(const struct quantity *quantity);

/* A quantity in the numbering of one run. */
struct quantity_source {
    const struct quantity *quantity;
    const struct survey *survey;
    bool has_column, is_count;
    struct metric_column column;
    uint32_t metric;               /* + 1, or 0 */
    const struct formula *formula; /* or null */
};

/* The survey is finished. */
struct quantity_source quantity_in(struct quantity *quantity, const struct survey *survey);

/* Both return false where the quantity does not apply, as a thread's counter in a kernel. */
bool source_read_region(const struct quantity_source *source, const struct row *row,
                        const struct spread *spread, struct reading *reading);
bool source_read_work(const struct quantity_source *source, const struct work *work,
                      struct reading *reading);

#endif
