#include "export/otf2/mpi_calls.h"

#include "reader/memory.h"

#include <fnmatch.h>
#include <string.h>

#define PLAIN(pattern, role)                      \
    {                                             \
        pattern,                                  \
        {                                         \
            OTF2_REGION_ROLE_##role, NO_OPERATION \
        }                                         \
    }
#define COLLECTIVE(pattern, role, operation)                        \
    {                                                               \
        pattern,                                                    \
        {                                                           \
            OTF2_REGION_ROLE_##role, OTF2_COLLECTIVE_OP_##operation \
        }                                                           \
    }

/* The first that matches counts. */
static const struct {
    const char *pattern;
    struct mpi_call call;
} calls[] = {
    PLAIN("@(*send*|*recv*|*probe|start|startall)", POINT2POINT),
    COLLECTIVE("*_init", COLL_OTHER, CREATE_HANDLE),
    COLLECTIVE("?(i)barrier", BARRIER, BARRIER),
    COLLECTIVE("?(i)bcast", COLL_ONE2ALL, BCAST),
    COLLECTIVE("?(i)scatter", COLL_ONE2ALL, SCATTER),
    COLLECTIVE("?(i)scatterv", COLL_ONE2ALL, SCATTERV),
    COLLECTIVE("?(i)gather", COLL_ALL2ONE, GATHER),
    COLLECTIVE("?(i)gatherv", COLL_ALL2ONE, GATHERV),
    COLLECTIVE("?(i)reduce", COLL_ALL2ONE, REDUCE),
    COLLECTIVE("?(i)allreduce", COLL_ALL2ALL, ALLREDUCE),
    COLLECTIVE("?(i)allgather", COLL_ALL2ALL, ALLGATHER),
    COLLECTIVE("?(i)allgatherv", COLL_ALL2ALL, ALLGATHERV),
    COLLECTIVE("?(i)alltoall", COLL_ALL2ALL, ALLTOALL),
    COLLECTIVE("?(i)alltoallv", COLL_ALL2ALL, ALLTOALLV),
    COLLECTIVE("?(i)alltoallw", COLL_ALL2ALL, ALLTOALLW),
    COLLECTIVE("?(i)reduce_scatter", COLL_ALL2ALL, REDUCE_SCATTER),
    COLLECTIVE("?(i)reduce_scatter_block", COLL_ALL2ALL, REDUCE_SCATTER_BLOCK),
    COLLECTIVE("?(i)scan", COLL_OTHER, SCAN),
    COLLECTIVE("?(i)exscan", COLL_OTHER, EXSCAN),
    COLLECTIVE("init?(_thread)", FUNCTION, CREATE_HANDLE),
    COLLECTIVE("finalize", FUNCTION, DESTROY_HANDLE),
    COLLECTIVE("comm_disconnect", COLL_OTHER, DESTROY_HANDLE),
    PLAIN("comm_free", FUNCTION),
    COLLECTIVE("@(comm|cart|graph|dist_graph|intercomm)_*", COLL_OTHER, CREATE_HANDLE),
    PLAIN("?(i)neighbor_*", COLL_OTHER),
    PLAIN("file_?(i)@(read|write)*", FILE_IO),
    PLAIN("file_*", FILE_IO_METADATA),
    PLAIN("@(win_*|?(r)put|?(r)get|*accumulate|fetch_and_op|compare_and_swap)", RMA),
};

struct mpi_call mpi_call_named(struct text name)
{
    const struct mpi_call other = {OTF2_REGION_ROLE_FUNCTION, NO_OPERATION};
    char word[48] = "";
    size_t prefix = strlen(MPI_PREFIX), length = name.length - prefix;
    if (name.length <= prefix || length >= sizeof word ||
        memcmp(name.bytes, MPI_PREFIX, prefix) != 0)
        return other;
    memcpy(word, name.bytes + prefix, length);
    if (length > 2 && strcmp(word + length - 2, "_c") == 0)
        word[length - 2] = '\0';
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (fnmatch(calls[i].pattern, word, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return calls[i].call;
    return other;
}
