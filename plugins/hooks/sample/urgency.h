/* When a process is to start recording. */
#ifndef PMTAP_HOOK_SAMPLE_URGENCY_H
#define PMTAP_HOOK_SAMPLE_URGENCY_H

#include <stdbool.h>
#include <stdint.h>

/* The setting sample.start_after. */
uint64_t start_after_ns(void);

/* Whether it is known to be no short command: `pmtap run` started it, or it links MPI or pmtap. */
bool is_worth_recording_at_once(void);

#endif
