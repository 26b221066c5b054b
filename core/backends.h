/* The life of the loaded backends in a recording process, from open to close. */
#ifndef PMTAP_BACKENDS_H
#define PMTAP_BACKENDS_H

#include "plugin.h"

/* Opens those that have all of `flags`. Returns the error of one that was asked for by name. */
int pmtap_backends_open(uint32_t flags);

/* How many of the open ones want a thread. */
uint32_t pmtap_backends_worker_count(void);

void pmtap_backends_tell_phase(pmtap_phase phase);

/* Starts polling. */
void pmtap_backends_start(void);

/* Has all of them flush or close, side by side. Warns of one that takes past the deadline. */
bool pmtap_backends_do(enum pmtap_job job, uint64_t deadline_ns);

/* For a start-up that does not go on: closes them without a poll. */
void pmtap_backends_cancel(void);

/* In the child of fork; async-signal-safe. */
void pmtap_backends_forked(void);

#endif
