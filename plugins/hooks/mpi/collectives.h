/* Collectives that have succeeded, or been started or prepared. Their bytes are the sizes
 * of the buffers that this rank gives and gets, not what MPI's algorithm moves. */
#ifndef PMTAP_MPI_COLLECTIVES_H
#define PMTAP_MPI_COLLECTIVES_H

#include "channels.h"

/* A buffer with a block for each peer. The arrays, where there are any, beat the single values.
 * Below, a null stands for MPI_IN_PLACE. */
struct blocks {
    bool is_uneven; /* even on a rank that need not give `counts` */
    bool is_wide;   /* `counts` are of MPI_Count, not int */
    MPI_Count count;
    const void *counts;
    MPI_Datatype type;
    const void *types; /* in the call's language */
};

/* One without a root, with the bytes that the call has by now. A null channel is ignored. */
void collective_record(struct call *call, struct channel *channel, uint64_t kind);
void collective_on(struct call *call, uintptr_t handle, uint64_t kind);

/* A reduction for all, or a scan. */
void collective_combine(struct call *call, MPI_Comm comm, uint64_t kind, uint64_t bytes);

/* A broadcast or a reduction. */
void collective_rooted(struct call *call, MPI_Comm comm, uint64_t kind, int root,
                       const struct blocks *data);

/* A scatter or a gather. */
void collective_deal(struct call *call, MPI_Comm comm, uint64_t kind, int root,
                     const struct blocks *at_root, const struct blocks *own);

void collective_reduce_scatter(struct call *call, MPI_Comm comm, const struct blocks *data);
void collective_allgather(struct call *call, MPI_Comm comm, const struct blocks *out,
                          const struct blocks *in);
void collective_alltoall(struct call *call, MPI_Comm comm, const struct blocks *out,
                         const struct blocks *in);
void collective_neighbors(struct call *call, MPI_Comm comm, const struct blocks *out,
                          const struct blocks *in, bool is_out_shared);

#endif
