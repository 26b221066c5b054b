/* One call of the program. It is only timed while it runs, and recorded once it has returned, so
 * a thread that is cancelled in it, or jumps out of it, leaves nothing open. */
#ifndef PMTAP_IO_CALL_H
#define PMTAP_IO_CALL_H

#include "descriptors.h"

/* Each begin returns false if the call is not to be recorded, and then needs no end. */
bool call_begin(struct call *call, struct function *function);
bool call_begin_on_file(struct call *call, struct function *function, int descriptor);

static inline bool call_begin_on(struct call *call, struct function *function, int descriptor)
{
    return descriptor_peek(descriptor) != IGNORED && call_begin_on_file(call, function, descriptor);
}

bool call_begin_copy(struct call *call, struct function *function, int from, int to);

/* Forgets the descriptor, whether or not the call is recorded. */
bool call_begin_close(struct call *call, struct function *function, int descriptor);

/* Negative bytes count as none. */
void call_end(struct call *call, int64_t bytes);

/* These two follow call_begin, and read errno if the call has failed. A null path is not known. */
void call_end_open(struct call *call, int descriptor, int directory, const char *path);
void call_end_named(struct call *call, bool has_failed, int directory, const char *path);

/* Notes a way of moving bytes that cannot be tied to a file. */
void call_note_unseen(unsigned way);

/* For the process, as it starts to record. */
void call_name_library(void);
void call_record_past(struct call *call);

#endif
