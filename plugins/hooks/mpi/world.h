/* The start and the end of MPI. */
#ifndef PMTAP_MPI_WORLD_H
#define PMTAP_MPI_WORLD_H

#include "call.h"

/* After MPI_Init. */
void world_start(struct call *call);

/* Before MPI_Finalize and MPI_Abort. */
void world_end(struct call *call);
void world_abort(void);

#endif
