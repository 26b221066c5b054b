/* What the threads of one process did: their calls of a library, and their regions between them. */
#ifndef PMTAP_ANALYSIS_MESSAGE_TRACE_H
#define PMTAP_ANALYSIS_MESSAGE_TRACE_H

#include "analysis/dictionary.h"
#include "reader/recording.h"

#include <pmtap_hook.h>

#define NO_CALL UINT32_MAX

/* Later times in a file read as this one, so that differences fit a signed number. */
#define LATEST_NS (UINT64_C(1) << 60)

/* A thread's calls are in order, and do not overlap. */
struct trace_call {
    uint64_t begin_ns, end_ns;
    uint64_t polled_ns; /* in vain since the call before, and no more than the time since */
    uint32_t path;
};

enum {
    EDGE_HIDDEN = 1, /* until the next edge, what the thread does is not on the timeline */
    EDGE_STEP = 2    /* a step ends here */
};

/* From `ns` until the next edge, the thread is in `path` whenever it is not in a call. */
struct trace_edge {
    uint64_t ns;
    uint32_t path; /* WHOLE_PROCESS: outside regions */
    uint32_t flags;
};

/* It has a call. Its first edge is at the start of the process, and its last at its own end. */
struct trace_thread {
    uint32_t slot, tid;
    uint32_t first_call, call_count, first_edge, edge_count;
    bool has_messages; /* one of its calls starts or completes an end */
};

struct trace {
    struct trace_thread *threads;
    struct trace_call *calls; /* thread by thread, as are the edges */
    struct trace_edge *edges;
    size_t thread_count, call_count, edge_count;
};

/* One end of a message, or one member's part in a collective, with its halves put together.
 * Times are the process's own. */
struct message_end {
    uint64_t channel, tag, sequence, bytes; /* as in a pmtap_message */
    uint64_t start_ns;                      /* the begin of `start_call` */
    uint64_t ready_ns;                      /* the begin of `call`, less its polling */
    uint64_t end_ns;                        /* the end of `call` */
    uint32_t process;                       /* its position in the run */
    uint32_t start_call;                    /* NO_CALL: not on the timeline, but start_ns holds */
    uint32_t call;                          /* that completed it; NO_CALL: none did */
    uint32_t peer, members;
    uint8_t kind, flags; /* PMTAP_MESSAGE_SEND and so on; PMTAP_MESSAGE_IS_WILDCARD and
                            PMTAP_MESSAGE_IS_EAGER */
};

/* Why a process may lack an end. */
enum {
    TRACE_ABSENT = 1,
    TRACE_HAS_LOSSES = 2,
    TRACE_HAS_WINDOWS = 4,
    TRACE_IS_CUT = 8,
    TRACE_HAS_UNNUMBERED = 16,
    TRACE_HAS_MALFORMED = 32,
};

struct trace_reading {
    struct trace trace;
    struct message_end *ends; /* numbered, or with sequence 0 where that is not safe */
    size_t end_count;
    uint64_t malformed; /* ends that were left out */
    unsigned flaws;
    bool has_calls; /* in its totals, if not on its timeline */
};

/* The caller frees the trace and the ends. */
struct trace_reading trace_read(const struct recording *recording, uint32_t process,
                                struct dictionary *paths);
void trace_free(struct trace *trace);

const struct trace_thread *thread_of_call(const struct trace *trace, uint32_t call);

#endif
