/* Point-to-point calls that have succeeded. */
#ifndef PMTAP_MPI_MESSAGES_H
#define PMTAP_MPI_MESSAGES_H

#include "requests.h"

/* Blocking, unless the call has a request. Returns its entry, if it needs one. */
struct request *message_send(struct call *call, MPI_Comm comm, int destination, int tag,
                             uint64_t bytes, uint64_t flags);

/* A blocking receive. `capacity` matters only if the message was cut to it. */
void message_receive(struct call *call, MPI_Comm comm, int source, int tag, uint64_t capacity);

void message_post(struct call *call, MPI_Comm comm, int source, int tag);

/* The receive of an MPI_Isendrecv, whose status MPICH leaves empty: it counts as `capacity` bytes.
 * `send` may be null. */
void message_post_after(struct call *call, struct request *send, MPI_Comm comm, int source, int tag,
                        uint64_t capacity);

/* Persistent requests. Collectives are started here too. */
void message_prepare(struct call *call, uint64_t kind, MPI_Comm comm, int peer, int tag,
                     uint64_t bytes, uint64_t flags);
void message_start(struct call *call, const void *requests, int count);

#endif
