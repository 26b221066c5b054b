/* Gives each thread a slot in the arena, and takes it back when the thread exits. */
#ifndef PMTAP_THREAD_H
#define PMTAP_THREAD_H

#include "recorder.h"

/* On the thread that starts recording. `max_threads` leaves out pmtap's own. */
void pmtap_threads_start(uint32_t max_threads);

/* Leaves no destructor for threads to call, so that the code may be unloaded. */
void pmtap_threads_stop(void);

/* Null if there is no slot. A thread that was refused stays so: its ends would match no begins. */
struct pmtap_thread *pmtap_thread_attach(void);

/* Ends the calling thread's open regions as unfinished, and closes its counters. */
void pmtap_thread_stop_measuring(struct pmtap_thread *thread);

/* The same, and frees its slot. */
void pmtap_thread_retire(struct pmtap_thread *thread);

/* Marks the calling thread as one of pmtap's own, on which only backends record. */
void pmtap_thread_make_own(void);

/* How many of the application's threads have a slot. */
uint32_t pmtap_threads_attached(void);

#endif
