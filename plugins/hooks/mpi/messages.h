/* Point-to-point calls that have succeeded. */
#ifndef PMTAP_MPI_MESSAGES_H
#define PMTAP_MPI_MESSAGES_H

#include "requests.h"

/* Blocking, unless the call has a request. */
void message_send(struct call *call, MPI_Comm comm, int destination, int tag, uint64_t bytes,
                  uint64_t flags);

/* A blocking receive. `capacity` matters only if the message was cut to it. */
void message_receive(struct call *call, MPI_Comm comm, int source, int tag, uint64_t capacity);

void message_post(struct call *call, MPI_Comm comm, int source, int tag);

/* Persistent requests. */
void message_prepare(struct call *call, uint64_t kind, MPI_Comm comm, int peer, int tag,
                     uint64_t bytes, uint64_t flags);
void message_start(struct call *call, const void *requests, int count);

#endif
