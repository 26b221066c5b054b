/* Rank 0 uses what MPI 4 added, where rank 1 may use the older calls. Messages differ in size. */
#include "check.h"

#if MPI_VERSION >= 4
enum { TAG = 7, ROOM = 64, STARTS = 2 };

static char out[ROOM], in[ROOM];

static void exchange(MPI_Comm comm, int other, int size)
{
    MPI_Sendrecv(out, size, MPI_BYTE, other, TAG, in, ROOM, MPI_BYTE, other, TAG, comm,
                 MPI_STATUS_IGNORE);
}

static void send_and_receive(int rank)
{
    MPI_Request request;
    int index;
    if (rank == 0) {
        MPI_Isendrecv(out, 1, MPI_BYTE, 1, TAG, in, 1, MPI_BYTE, 1, TAG, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Isendrecv_replace_c(in, 2, MPI_BYTE, 1, TAG, 1, TAG, WORLD, &request);
        MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    } else {
        exchange(WORLD, 0, 1);
        exchange(WORLD, 0, 2);
    }
    exchange(WORLD, 1 - rank, 3);
}

static void large_counts(int rank)
{
    MPI_File file;
    MPI_File_open(WORLD, "mpi4.data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    if (rank == 0) {
        MPI_Bcast_c(in, 5, MPI_BYTE, 0, WORLD);
        MPI_Allgatherv_c(out, 3, MPI_BYTE, in, (MPI_Count[]){3, 4}, (MPI_Aint[]){0, 3}, MPI_BYTE,
                         WORLD);
        MPI_File_write_at_all_c(file, 0, out, 6, MPI_BYTE, MPI_STATUS_IGNORE);
    } else {
        MPI_Bcast(in, 5, MPI_BYTE, 0, WORLD);
        MPI_Allgatherv(out, 4, MPI_BYTE, in, (int[]){3, 4}, (int[]){0, 3}, MPI_BYTE, WORLD);
        MPI_File_write_at_all(file, 6, out, 6, MPI_BYTE, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}

/* The ranks start them in opposite orders. */
static void persistent_collectives(int rank)
{
    MPI_Request requests[2];
    int sum = 0, told = rank;
    MPI_Allreduce_init(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[rank]);
    MPI_Bcast_init(&told, 1, MPI_INT, 1, WORLD, MPI_INFO_NULL, &requests[1 - rank]);
    for (int i = 0; i < STARTS; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    CHECK(sum == 1 && told == 1);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* It is unknown which message this takes, so the next must stay unmatched too. */
static void wildcard(int rank)
{
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_idup_with_info(WORLD, MPI_INFO_NULL, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int source = rank ? 0 : MPI_ANY_SOURCE;
    char first[4];
    MPI_Isendrecv(out, 4, MPI_BYTE, 1 - rank, TAG, first, 4, MPI_BYTE, source, TAG, comm, &request);
    exchange(comm, 1 - rank, 5);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
#if MPI_VERSION >= 4
    send_and_receive(rank);
    large_counts(rank);
    persistent_collectives(rank);
    wildcard(rank);
#endif
    return MPI_Finalize();
}
