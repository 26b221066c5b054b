/* MPI's events, written between the edges of the calls that they belong to.
 *
 * Readers pair sends with receives, and members of a collective, by order alone. One stray end
 * would shift all later pairs, so only what is matched, and whole in the trace, is written. */
#ifndef PMTAP_EXPORT_OTF2_MESSAGES_H
#define PMTAP_EXPORT_OTF2_MESSAGES_H

#include "analysis/messages/message_spool.h"
#include "export/otf2/communicators.h"

/* The start or the completion of one end. */
struct mpi_event {
    uint64_t time, sequence, bytes;
    uint64_t request; /* 0: one call does both */
    uint32_t call, start_call, communicator, tag, members;
    uint32_t peer; /* its rank in the communicator; of a collective, the root's */
    uint8_t kind;  /* PMTAP_MESSAGE_SEND and so on */
    bool completes, is_root;

    /* Once its process has begun. */
    OTF2_CollectiveOp operation;
    uint32_t slot;
    uint64_t call_end;
};

struct exchanges {
    struct communicators communicators;
    struct spool spool; /* of events, by process */
    uint64_t requests, left_out;

    /* Of the current process. */
    struct mpi_event *events;
    size_t count;
    struct map next; /* by slot: its first event that is not written + 1 */
};

/* A process's own time on the axis. */
static inline uint64_t time_in(const struct traffic_run *run, uint32_t position, uint64_t ns)
{
    return axis_time((struct placement){.alignment = &run->alignment, .process = position}, ns);
}

void exchanges_start(struct exchanges *exchanges, struct system_tree *tree,
                     const struct traffic *traffic);
void exchanges_begin_process(struct exchanges *exchanges, const struct recording *recording);
void exchanges_end_process(struct exchanges *exchanges);

/* Writes the events of a thread slot that go before a region's begin, or end, at `time`. */
void exchanges_write(struct exchanges *exchanges, struct location *location, uint32_t slot,
                     uint64_t time, bool is_end);

/* After the locations are defined. Frees the exchanges. */
void exchanges_define(struct exchanges *exchanges);

#endif
