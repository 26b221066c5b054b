/* What has to be alike, and whole, for runs to be comparable. */
#ifndef PMTAP_DIFF_CONDITIONS_H
#define PMTAP_DIFF_CONDITIONS_H

#include "analysis/survey.h"

enum side { SIDE_A, SIDE_B, SIDES };

static inline const char *side_name(enum side side)
{
    return side == SIDE_A ? "A" : "B";
}

/* What stands in the way of a verdict. */
enum obstacle {
    /* Of whole runs. */
    OBSTACLE_RANKS,
    OBSTACLE_THREADS,
    OBSTACLE_HOSTS,
    OBSTACLE_HARDWARE,
    OBSTACLE_STEPS,
    OBSTACLE_ARGUMENTS,
    OBSTACLE_SETTINGS,
    OBSTACLE_INCOMPLETE,
    OBSTACLE_LOSSES,

    /* Of rows, as is OBSTACLE_RANKS. */
    OBSTACLE_ADDED,
    OBSTACLE_REMOVED,
    OBSTACLE_ABSENT,
    OBSTACLE_ESTIMATED,
    OBSTACLE_SPREAD,

    OBSTACLE_SAME_RUN, /* cannot be allowed */
    OBSTACLE_NONE
};

/* The words of --allow, null-terminated. */
extern const char *const allowable_names[OBSTACLE_SAME_RUN + 1];
const char *obstacle_name(enum obstacle obstacle);

struct mismatch {
    enum obstacle kind;
    char *text; /* printable */
};

struct conditions {
    struct mismatch *mismatches; /* whole after conditions_settle */
    size_t count;

    size_t runs[SIDES];
    struct names subjects;
    struct fact {
        enum obstacle kind; /* none: a difference only warns */
        struct names values[SIDES];
        size_t runs[SIDES]; /* that have it */
    } * facts;              /* by subject */
    struct names recordings_of_a, hosts[SIDES];
};

void conditions_add_mismatch(struct conditions *conditions, enum obstacle kind, const char *format,
                             ...) __attribute__((format(printf, 3, 4)));

/* Takes the settings and arguments of a run's first process. */
void conditions_add_process(struct conditions *conditions, enum side side,
                            const struct survey *survey);

/* Takes a finished survey; those of A come first. `label` names the run in a sentence. */
void conditions_add_run(struct conditions *conditions, enum side side, const struct survey *survey,
                        const char *label);

void conditions_settle(struct conditions *conditions, struct lines *warnings);
void conditions_free(struct conditions *conditions);

#endif
