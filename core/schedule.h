/* Steps, pauses and ranks, and the phase and the timeline's windows that follow from them. */
#ifndef PMTAP_SCHEDULE_H
#define PMTAP_SCHEDULE_H

#include "pmtap_plugin.h"
#include "recorder.h"

/* The rank from pmtap_set_rank, or else the launcher's, as the arena's header has it. */
uint64_t pmtap_schedule_rank(uint64_t launcher_rank);
bool pmtap_rank_wants_timeline(uint64_t rank);

/* Begins step 0, or in a forked child its parent's step, and tells the backends their first phase.
 */
void pmtap_schedule_start(void);

/* Inside a call. `thread` may be null. */
void pmtap_schedule_step(struct pmtap_thread *thread);

pmtap_phase pmtap_schedule_phase(void);

/* Whether something that began then, and is reported late, belongs to a window that has closed. */
bool pmtap_schedule_was_open_at(uint64_t begin_ns);

#endif
