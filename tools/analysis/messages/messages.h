/* A run's messages and collectives, matched, with its clocks aligned by them.
 *
 * A process is known by its position in run->recordings. Traces and matches beyond a budget of
 * memory go to a temporary file. Each member of a team has some of them, and all have the rest. */
#ifndef PMTAP_ANALYSIS_MESSAGES_H
#define PMTAP_ANALYSIS_MESSAGES_H

#include "analysis/clocks/clocks.h"
#include "analysis/messages/message_trace.h"

enum unmatched_cause {
    UNMATCHED_MISSING_RANK, /* the partner has no recording, or none with calls */
    UNMATCHED_NO_TIMELINE,
    UNMATCHED_LOST,       /* the partner dropped records, or its file is damaged */
    UNMATCHED_WINDOW,     /* a schedule or a pause left part of the partner's time out */
    UNMATCHED_CUT_SHORT,  /* the partner was killed, or is still running */
    UNMATCHED_UNNUMBERED, /* no sequence number, and order cannot be trusted */
    UNMATCHED_MALFORMED,  /* impossible fields, or a number that was used twice */
    UNMATCHED_NO_PARTNER, /* the partner's timeline is whole, and does not have it */
    UNMATCHED_CAUSES
};

/* A word for JSON, and what follows "N ends are unmatched because". */
const char *unmatched_name(enum unmatched_cause cause);
const char *unmatched_reason(enum unmatched_cause cause);

struct message_counts {
    uint64_t messages, bytes, collectives; /* matched in full */
    uint64_t wildcards;                    /* of those messages; another run may match them anew */
    /* A send or a receive without its partner counts once, as does a collective that lacks members.
     */
    uint64_t unmatched[UNMATCHED_CAUSES];
    uint64_t partial_collectives; /* those among the unmatched; the members found are still used */
};

uint64_t unmatched_total(const struct message_counts *counts);

struct message_store;

struct messages {
    const struct run *run;
    bool has_calls; /* false: no process used a hook */
    unsigned flaws; /* TRACE_HAS_LOSSES and so on, of all that did */
    struct message_counts counts;
    struct clocks clocks;
    struct dictionary paths; /* of the traces; the same on every member */
    struct message_store *store;
};

/* Together. It reads the whole run, even the processes that a selection has left out. */
void messages_match(struct messages *messages, const struct run *run);
void messages_free(struct messages *messages);

/* The trace of one of this member's processes, in its own time or on the axis. Free it. */
struct trace messages_trace(const struct messages *messages, uint32_t process);
struct trace messages_aligned_trace(const struct messages *messages, uint32_t process);

/* A send and then its receive, or those members of a collective that were found, by place (`tag`).
 * A collective is whole if `count` is its `members`. The ends last until the visitor returns. */
struct match {
    const struct message_end *ends;
    size_t count;
};

/* Goes through this member's matches, in no particular order. */
void messages_visit(const struct messages *messages, void (*visit)(void *self, struct match match),
                    void *self);

/* `end` could not complete before `on` had started, at `ns` on the axis. */
struct dependency {
    const struct message_end *end, *on;
    uint64_t ns;
};

/* For each completed end, the partner that started last of those that it needs: a receive's send,
 * the receive of a send that is not eager, and what a collective's kind says. A partner that
 * started after the end had completed was not needed. */
void match_dependencies(const struct messages *messages, struct match match,
                        void (*visit)(void *self, const struct dependency *dependency), void *self);

#endif
