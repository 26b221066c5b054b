/* Fits the requested metrics to a chip, in sets that each take one pass. Nothing is ever replayed,
 * which would be unsafe in a program that communicates. */
#ifndef PMTAP_NVIDIA_PLAN_H
#define PMTAP_NVIDIA_PLAN_H

#include "chip.h"
#include "request.h"

enum { PLAN_METRIC_LIMIT = 64, PLAN_SET_LIMIT = 8 };

/* For `passes`: the driver counts it by patching the kernel. Without replay, that gives zeros. */
#define PLAN_PATCHED SIZE_MAX

struct planned_metric {
    const char *name;
    size_t passes;   /* on its own; 0: the chip lacks it */
    bool is_by_name; /* from `metrics`, and not only from a group */
    pmtap_id id;
};

struct metric_set {
    uint64_t members; /* bit N stands for metrics[N] */
    size_t count;
    const char *names[PLAN_METRIC_LIMIT];
    pmtap_id ids[PLAN_METRIC_LIMIT];
    struct recipe recipe;
    bool has_had_turn;
    uint64_t valued; /* bit N: names[N] has had a value */
};

struct plan {
    unsigned metric_count, set_count;
    struct planned_metric metrics[PLAN_METRIC_LIMIT];
    uint8_t choices[REQUEST_GROUP_LIMIT][GROUP_EVENT_LIMIT]; /* indexes of metrics */
    struct metric_set sets[PLAN_SET_LIMIT];
};

/* A metric that the chip lacks, or that finds no set, is left out: see plan_judge. */
bool plan_make(struct plan *plan, const struct request *request, const struct chip *chip,
               struct problem *problem);
void plan_free(struct plan *plan);

/* Rejects what the user can set right, and then returns false. */
bool plan_judge(const struct plan *plan, const struct request *request, const struct chip *chip,
                const pmtap_host *host);

/* Puts the metrics and formulas into the recording; those left out are absent, with the reason. */
void plan_describe(struct plan *plan, const struct request *request, const struct chip *chip,
                   const pmtap_host *host);

/* Instead of a plan: describes all that was asked for as absent. */
void plan_give_up(const struct request *request, const struct problem *problem,
                  const pmtap_host *host);

/* Emits `record` with the values of one range or sample of a counter image. */
void plan_emit(struct metric_set *set, const uint8_t *image, size_t image_size, size_t index,
               pmtap_record record, const pmtap_host *host);

/* At the end: describes as absent each metric that has had no value. `reason` is for those whose
 * set was never read. */
void plan_conclude(const struct plan *plan, const char *reason, const pmtap_host *host);

#endif
