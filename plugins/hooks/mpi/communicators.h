/* Gives communicators, files and windows an identity on which their members agree without talking.
 */
#ifndef PMTAP_MPI_COMMUNICATORS_H
#define PMTAP_MPI_COMMUNICATORS_H

#include "channels.h"

struct shape communicator_shape(MPI_Comm comm);

/* For what the parent's latest collective has made. */
uint64_t communicator_child_id(const struct channel *parent);

/* MPI_COMM_WORLD and MPI_COMM_SELF. */
void communicators_start(void);

/* After a call of all of the parent's members. `made` may be null; a duplicate may be unfinished.
 */
void communicator_derive(struct call *call, MPI_Comm parent, MPI_Comm made);
void communicator_duplicate(struct call *call, MPI_Comm parent, MPI_Comm made);
void communicator_open(struct call *call, MPI_Comm parent, uintptr_t file_or_window);

/* After a call of the new communicator's members alone. */
void communicator_gather(struct call *call, MPI_Comm made, int tag);

/* Before and after the call that frees one of the three. */
void communicator_hold(struct call *call, uintptr_t handle);
void communicator_close(struct call *call, bool may_wait);

#endif
