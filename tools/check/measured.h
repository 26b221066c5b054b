/* An application's thread, as the plugin sees it. */
#ifndef PMTAP_CHECK_MEASURED_H
#define PMTAP_CHECK_MEASURED_H

#include "check/actor.h"
#include "format.h"

#include <stdbool.h>

struct measured {
    struct actor actor;
    uint8_t *state;
    bool is_open, has_reading;
    uint64_t step, latest[PMTAP_COLUMN_LIMIT];
};

/* Each starts or ends the thread, and waits for its thread_open or thread_close. */
void measured_come(struct measured *thread);
void measured_go(struct measured *thread);

/* Jobs for its actor. */
actor_job measured_work_briefly, measured_work_long;

/* Says so if no thread's counters could be read. */
void measured_tell_gaps(void);

#endif
