/* A trial is one child process, which loads the plugin and puts it in one situation. */
#ifndef PMTAP_CHECK_TRIAL_H
#define PMTAP_CHECK_TRIAL_H

#include "pmtap_plugin.h"
#include "reader/text.h"

#include <sys/types.h>

struct request {
    const char *path;
    struct lines settings;
    uint64_t timeout_ns;
};

enum situation {
    TABLE,     /* only the table is looked at */
    UNOPENED,  /* the callbacks that the command makes */
    ORDINARY,  /* a whole life, with threads and a fork */
    CANCELLED, /* close comes straight after open */
    BY_AUTO,
    NO_MEMORY, /* the variant says how many calls of reserve succeed */
    FULL_TABLES,
    FULL_TIMELINE,
    NOT_RECORDING,
    BAD_VALUE /* the variant picks an option and one of its bad values */
};

enum { BAD_VALUES_PER_OPTION = 3 };

struct trial {
    enum situation situation;
    uint32_t variant;
};

/* In the child. */
_Noreturn void trial_run(const struct request *request, struct trial trial);

/* Forks a child that dies with its parent. */
pid_t trial_fork(void);

/* Reports a child that has ended before its time, and the callback that it was in. */
void trial_judge_end(int wait_status);

#endif
