/* What the program's requests stand for. */
#ifndef PMTAP_MPI_REQUESTS_H
#define PMTAP_MPI_REQUESTS_H

#include "channels.h"

struct request {
    uintptr_t handle;
    struct request *next, **link;
    struct request *next_claimed;
    struct request *send_half;    /* of a request that stands for a receive and a send */
    struct channel *channel;      /* null if there is no message to record */
    pmtap_message message;        /* for its completion */
    uint64_t bytes_out, bytes_in; /* of each start of a persistent one */
    int peer, tag;                /* as the program gave them */
    int index;                    /* in the array of the call that has claimed it */
    bool is_claimed, is_active, is_persistent, is_cancelled;
    bool brings_bytes; /* as many as its status says */
};

/* After MPI's start. */
void requests_start(void);

/* For the request that `call` starts. Null if the table is full. */
struct request *request_add(const struct call *call, struct channel *channel);

/* Makes it persistent. */
void request_keep(struct request *request, uint64_t bytes_out, uint64_t bytes_in);

/* The newest with that handle. Handles may be shared, and MPI may reuse one as soon as another
 * thread's call has completed it; so that call claims the entry first. */
struct request *request_find(MPI_Request handle, bool may_be_claimed);

void request_remove(struct request *request);

/* Adds a copy of its message to the call. */
pmtap_message *request_record(struct call *call, const struct request *request);

/* Awaits the completion of the call's send or collective, if the call only starts it. */
struct request *request_follow(struct call *call, struct channel *channel, pmtap_message *message);

#endif
