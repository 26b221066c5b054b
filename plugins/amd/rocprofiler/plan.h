/* Fits the requested counters to a device, in passes that take turns. No kernel is replayed. */
#ifndef PMTAP_AMD_PLAN_H
#define PMTAP_AMD_PLAN_H

#include "catalog.h"
#include "request.h"

enum { PLAN_INPUT_LIMIT = 64, INPUT_NAME_SIZE = 96 };

enum input_kind { INPUT_UNKNOWN, INPUT_TOO_WIDE, INPUT_COUNTER, INPUT_DURATION, INPUT_CONSTANT };

/* Something that a group or `metrics` names. */
struct input {
    char name[INPUT_NAME_SIZE];
    enum input_kind kind;
    enum constant constant;
    uint64_t counter; /* the SDK's id; for an accumulator that it lacks, set by plan_realise */
    const char *help;
    struct makeup makeup;
    bool is_by_name; /* from `metrics`, and not only from a group */
    bool needs_defining;
};

struct pass {
    uint64_t inputs; /* bit N stands for the plan's inputs[N] */
    uint64_t config;
    pmtap_id metrics[PLAN_INPUT_LIMIT];
};

struct plan {
    struct agent *agent;
    unsigned input_count, pass_count;
    struct input inputs[PLAN_INPUT_LIMIT];
    uint8_t choices[REQUEST_GROUP_LIMIT][GROUP_EVENT_LIMIT]; /* indexes of inputs */
    struct pass passes[PASS_LIMIT];
};

/* What one pass measured, by input. */
struct counts {
    double values[PLAN_INPUT_LIMIT];
    uint64_t valid;
};

/* Only reads the SDK's list, into `catalog`, so the command can do it too. PMTAP_E_CONFIG is a
 * problem that the settings can cure. */
bool plan_make(struct plan *plan, struct agent *agent, struct request *request,
               struct catalog *catalog, struct problem *problem);

/* The inputs of a formula of request->groups[group] that have to count together. */
uint64_t plan_bundle(const struct plan *plan, unsigned group, const struct group_formula *formula);

/* For `list`: the names that are no counters. */
void plan_offer_extras(pmtap_offer offer, void *listener);

/* False if the input can be measured. */
bool plan_explain_absence(const struct plan *plan, const struct input *input,
                          struct problem *problem);

/* Makes the SDK's configuration for each pass. */
bool plan_realise(struct plan *plan, struct problem *problem);

/* Puts the metrics and formulas into the recording; those left out are absent, with the reason. */
void plan_describe(struct plan *plan, const struct request *request, const pmtap_host *host);

struct counts plan_count(const struct plan *plan, const struct sdk_counter_record *records,
                         size_t count, uint64_t duration_ns);

/* Emits `record` with what a pass measured. `scale` is for all but levels. */
void plan_emit(const struct plan *plan, unsigned pass, const struct counts *counts, double scale,
               pmtap_record record, const pmtap_host *host);

#endif
