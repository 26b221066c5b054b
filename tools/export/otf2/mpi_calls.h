/* What OTF2 calls MPI's functions. */
#ifndef PMTAP_EXPORT_OTF2_MPI_CALLS_H
#define PMTAP_EXPORT_OTF2_MPI_CALLS_H

#include "export/otf2/library.h"
#include "reader/text.h"

#define MPI_PREFIX "MPI_"
#define NO_OPERATION UINT8_MAX

struct mpi_call {
    OTF2_RegionRole role;
    OTF2_CollectiveOp operation; /* or NO_OPERATION */
};

/* The non-blocking and large-count forms are the same as the plain one. */
struct mpi_call mpi_call_named(struct text name);

#endif
