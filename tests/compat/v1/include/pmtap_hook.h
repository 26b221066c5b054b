/* pmtap for hooks: code that stands between a program and a library, such as MPI, NCCL or a
 * parameter server, and records that library's calls and the messages that they carry.
 *
 *     pmtap_hook_enter(region, 0);
 *     status = real_send(...);
 *     pmtap_hook_leave(&(pmtap_hook_call){.size = sizeof(pmtap_hook_call), .region = region,
 *         .library = library, .bytes_out = bytes, .messages = &message, .message_count = 1});
 *
 * A call is a region, and nests with the program's own, but reads no counters. Link as a program
 * does: all copies of pmtap in a process share one recorder. Any thread may call. Nothing here
 * changes errno, or takes heap, lock or system call from a thread's second call on. */
#ifndef PMTAP_HOOK_H
#define PMTAP_HOOK_H

#include "pmtap.h"

#ifdef PMTAP_DISABLE
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* Kinds of message. A collective's says whom each member waits for. */
enum {
    PMTAP_MESSAGE_SEND = 1,
    PMTAP_MESSAGE_RECEIVE,
    PMTAP_MESSAGE_ALL_TO_ALL,   /* all wait for all: a barrier, an allreduce */
    PMTAP_MESSAGE_FROM_ROOT,    /* all wait for the root: a broadcast, a scatter */
    PMTAP_MESSAGE_TO_ROOT,      /* the root waits for all: a reduction, a gather */
    PMTAP_MESSAGE_FROM_EARLIER, /* each waits for those before it: a scan */
    PMTAP_MESSAGE_AMONG_SOME /* any may wait for any, or not: a sparse exchange, collective I/O */
};

enum {
    PMTAP_MESSAGE_IS_PENDING = 1,  /* this call starts it, and a later one completes it */
    PMTAP_MESSAGE_IS_WILDCARD = 2, /* a receive that would have taken another source or tag */
    PMTAP_MESSAGE_IS_EAGER = 4,    /* a send that never waits for its receiver */
    PMTAP_MESSAGE_IS_UNORDERED = 8 /* it has no sequence number, and its order tells nothing */
};

/* One end of a message, or one member's part in a collective. One that a single call carries out
 * is recorded once. Any other is recorded with PMTAP_MESSAGE_IS_PENDING where it starts, which a
 * receive leaves out, and with `started` where it completes. This struct is frozen. */
typedef struct pmtap_message {
    uint64_t kind, flags;
    uint64_t channel; /* any number that all members agree on, such as a hash for a communicator */
    uint64_t peer;    /* the rank in the job of the other end, or of the root */
    uint64_t tag;     /* in a collective, this member's place among them, from 0 */
    /* From 1: among the messages of one sender, receiver, channel and tag, or among a channel's
     * collectives. It lets the rest match when a record is lost. Receives may be numbered out of
     * order: their numbers are dealt out again in the order of their starts. 0: not counted. */
    uint64_t sequence;
    uint64_t bytes;
    uint64_t members; /* of a collective */
    uint64_t started; /* ticks within the earlier call that started it, and no other's; or 0 */
    uint64_t polled;  /* ticks in vain polls and in probes since the thread's last other call */
} pmtap_message;

/* Leads with its size, and only grows. An older recorder ignores the fields that it lacks. */
typedef struct pmtap_hook_call {
    uint32_t size;
    pmtap_id region, library; /* from pmtap_region: "MPI_Send" and "mpi", say */
    uint32_t message_count;
    const pmtap_message *messages;
    uint64_t bytes_out, bytes_in; /* summed by call path, whatever room the timeline has */
} pmtap_hook_call;

/* The recorder's clock, in ticks; 0 if nothing is being recorded. */
PMTAP_API uint64_t pmtap_hook_ticks(void) PMTAP_IF_DISABLED_(return 0;);

/* Begins a call now, or else at `since`, if the thread has recorded nothing after that. Returns the
 * ticks of its begin. With 0 nothing was recorded, and the call needs no end. */
PMTAP_API uint64_t pmtap_hook_enter(pmtap_id region, uint64_t since) PMTAP_IF_DISABLED_(return 0;);

/* Adds to the open call, for one that has more messages than its end can bring. */
PMTAP_API void pmtap_hook_messages(const pmtap_message *messages, uint32_t count)
    PMTAP_IF_DISABLED_();

/* Returns the ticks of the call's end, or 0. */
PMTAP_API uint64_t pmtap_hook_leave(const pmtap_hook_call *call) PMTAP_IF_DISABLED_(return 0;);

/* A whole call, from `since` until now, that goes into the totals and stays off the timeline: a
 * poll that found nothing. It has no messages. Returns its length in ticks. */
PMTAP_API uint64_t pmtap_hook_tally(const pmtap_hook_call *call, uint64_t since)
    PMTAP_IF_DISABLED_(return 0;);

/* One line on stderr and in the report, once for each text. Unlike the rest, it may lock and write.
 */
PMTAP_API void pmtap_hook_warn(const char *text) PMTAP_IF_DISABLED_();

/* Files --------------------------------------------------------------------------------------
 * A process has one table of files, which one hook fills: pmtap's io hook, or one in its place. */

/* Class 0 is for calls that moved nothing, and class k for 4^(k-1) bytes and more. */
enum { PMTAP_SIZE_CLASSES = 16 };

typedef struct pmtap_transfers {
    uint64_t bytes, ticks, calls[PMTAP_SIZE_CLASSES];
} pmtap_transfers;

/* Ways of moving a file's bytes that were used, and that no hook sees. */
enum {
    PMTAP_UNSEEN_MMAP = 1,
    PMTAP_UNSEEN_AIO = 2,
    PMTAP_UNSEEN_URING = 4,
    PMTAP_UNSEEN_STDIO = 8
};

/* A file's totals, to which threads add atomically. Its path follows, and then the next file, at a
 * multiple of 8. A file is claimed by setting `path_length`, and its path is written before any
 * total. This struct is frozen. */
typedef struct pmtap_file {
    pmtap_transfers read, written;
    uint64_t other_calls, other_ticks, unseen;
    uint64_t path_length; /* 0 ends the files */
} pmtap_file;

/* Room in the recording that starts as zeros, and the settings of the section [io]. This struct is
 * frozen. */
typedef struct pmtap_files {
    pmtap_file *first; /* null until this process, and not its parent, has started to record */
    uint32_t bytes;
    uint32_t limit; /* of files besides (other) and (process) */
    const char *include, *exclude;
} pmtap_files;

/* Null where I/O is not the program's own: within pmtap, on its threads, and within a hook's call.
 * It starts no recording, and one that started before its first call has a limit of 0. */
PMTAP_API const pmtap_files *pmtap_hook_files(void) PMTAP_IF_DISABLED_(return 0;);

#ifdef __cplusplus
}
#endif
#ifdef PMTAP_DISABLE
#pragma GCC diagnostic pop
#endif
#endif
