/* Makes whole, numbered ends of the message records of one process. A hook numbers a receive when
 * it completes, but MPI matches in the order of posting, so the numbers of one channel, sender and
 * tag are dealt out again in that order. */
#ifndef PMTAP_ANALYSIS_MESSAGE_HALVES_H
#define PMTAP_ANALYSIS_MESSAGE_HALVES_H

#include "analysis/messages/message_trace.h"

/* Beside PMTAP_MESSAGE_IS_PENDING in a record's flags: an earlier call started it, at `start_ns`.
 */
enum { WAS_STARTED = 128 };

/* In the reading's ends as they come, `process` is the thread, and `call` is the thread's call
 * that has the record. */
void join_halves(struct trace_reading *reading, uint32_t process);

#endif
