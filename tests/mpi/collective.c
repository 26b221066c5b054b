/* Three ranks make every kind of communicator and collective, a file and a window. */
#include "check.h"

enum { RANKS = 3, LAST = RANKS - 1 };

static int rank, out[64], in[64];
static const int counts[RANKS] = {1, 2, 3}, places[RANKS] = {0, 8, 16};

/* `MPI_Name(arguments)`, and then the non-blocking one. */
#define BOTH(Name, Iname, ...)                 \
    do {                                       \
        MPI_Request started;                   \
        MPI_##Name(__VA_ARGS__);               \
        MPI_##Iname(__VA_ARGS__, &started);    \
        MPI_Wait(&started, MPI_STATUS_IGNORE); \
    } while (0)

/* Arguments that MPI must ignore on a rank are invalid there. */
static void collectives(MPI_Comm comm)
{
    int own;
    MPI_Comm_rank(comm, &own);
    int is_root = own == 0, mine[RANKS] = {own + 1, own + 1, own + 1};
    MPI_Datatype at_root = is_root ? MPI_INT : MPI_DATATYPE_NULL;
    MPI_Datatype elsewhere = is_root ? MPI_DATATYPE_NULL : MPI_INT;
    MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT, MPI_INT};
    void *part = is_root ? MPI_IN_PLACE : out;
    BOTH(Barrier, Ibarrier, comm);
    BOTH(Bcast, Ibcast, in, 2, MPI_INT, 0, comm);
    BOTH(Reduce, Ireduce, out, in, 2, MPI_INT, MPI_SUM, 0, comm);
    BOTH(Allreduce, Iallreduce, MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, comm);
    BOTH(Scan, Iscan, out, in, 2, MPI_INT, MPI_SUM, comm);
    BOTH(Exscan, Iexscan, out, in, 0, MPI_INT, MPI_SUM, comm);
    BOTH(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, comm);
    BOTH(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, comm);
    BOTH(Gather, Igather, part, 2, elsewhere, in, 2, at_root, 0, comm);
    BOTH(Gatherv, Igatherv, part, own + 1, elsewhere, in, is_root ? counts : NULL, places, at_root,
         0, comm);
    BOTH(Scatter, Iscatter, in, 2, at_root, part, 2, elsewhere, 0, comm);
    BOTH(Scatterv, Iscatterv, in, is_root ? counts : NULL, places, at_root, part, own + 1,
         elsewhere, 0, comm);
    BOTH(Allgather, Iallgather, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 2, MPI_INT, comm);
    BOTH(Allgatherv, Iallgatherv, out, own + 1, MPI_INT, in, counts, places, MPI_INT, comm);
    BOTH(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    BOTH(Alltoallv, Ialltoallv, out, mine, places, MPI_INT, in, counts, places, MPI_INT, comm);
    BOTH(Alltoallw, Ialltoallw, out, mine, (int[]){0, 16, 32}, types, in, counts,
         (int[]){0, 16, 32}, types, comm);
}

/* The size of a message tells the world rank that sent it. */
static void ring_and_free(MPI_Comm comm)
{
    int own, size;
    MPI_Request request;
    if (comm == MPI_COMM_NULL)
        return;
    MPI_Comm_rank(comm, &own);
    MPI_Comm_size(comm, &size);
    MPI_Irecv(in, 64, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
    MPI_Send(out, rank + 1, MPI_INT, (own + 1) % size, 0, comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void communicators(MPI_Comm reversed)
{
    MPI_Comm comm;
    MPI_Group world, two;
    MPI_Request request;
    MPI_Comm_dup(reversed, &comm);
    ring_and_free(comm);
    MPI_Comm_idup(reversed, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    ring_and_free(comm);
    MPI_Comm_split(WORLD, rank ? 1 : MPI_UNDEFINED, 0, &comm);
    ring_and_free(comm);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
    ring_and_free(comm);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 2, (int[]){LAST, 0}, &two);
    for (int twice = 0; twice < 2 && rank != 1; twice++) {
        MPI_Comm_create_group(WORLD, two, 3, &comm);
        ring_and_free(comm);
    }
    MPI_Comm_create(WORLD, two, &comm);
    ring_and_free(comm);
    MPI_Group_free(&two);
    MPI_Group_free(&world);
    MPI_Cart_create(reversed, 1, (int[]){RANKS}, (int[]){1}, 0, &comm);
    BOTH(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    BOTH(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, comm);
    ring_and_free(comm);
}

static void two_groups(void)
{
    MPI_Comm half, both, merged;
    MPI_Comm_split(WORLD, rank == LAST, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == LAST ? 0 : LAST, 1, &both);
    MPI_Bcast(in, 5, MPI_INT, rank == LAST ? 1 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, both);
    if (rank == 1)
        MPI_Send(out, rank + 1, MPI_INT, 0, 0, both);
    if (rank == LAST)
        MPI_Recv(in, 64, MPI_INT, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(both, rank != LAST, &merged);
    ring_and_free(merged);
    MPI_Comm_free(&both);
    MPI_Comm_free(&half);
}

static void file_and_window(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_Win window;
    int *base;
    CHECK(!MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, (MPI_Offset)2 * rank, out, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 0, in, 64, MPI_INT, MPI_STATUS_IGNORE); /* past its end */
    MPI_File_iread_at(file, 0, in, 5, MPI_INT, &request);
    MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    MPI_File_close(&file);

    MPI_Win_allocate(64, sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % RANKS, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK(*base == (rank + LAST) % RANKS);
    MPI_Win_free(&window);
}

static int on_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
}

int main(int argc, char **argv)
{
    MPI_Comm reversed;
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    collectives(reversed);
    communicators(reversed);
    two_groups();
    file_and_window();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, NULL);
    MPI_Comm_set_attr(reversed, key, NULL);
    MPI_Comm_free(&reversed);
    return MPI_Finalize();
}
