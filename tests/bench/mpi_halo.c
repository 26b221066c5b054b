/* mpi_halo STEPS WORK...
 *
 * The subject of predictions. In each step a rank computes for its own WORK, exchanges large halos
 * with its neighbours on a ring, and computes a little more. */
#include <mpi.h>
#include <pmtap.h>
#include <stdlib.h>

enum { HALO = 16384, ROUNDS_PER_WORK = 100000, UPDATE_WORK = 10, STEPS_PER_CHECK = 10 };

/* One chain of dependent operations, which a neighbour on the same core hardly slows. */
static double compute(double value, long work)
{
    for (long i = 0; i < work * ROUNDS_PER_WORK; i++)
        value = value * 0.999 + 1;
    return value;
}

int main(int argc, char **argv)
{
    static double outgoing[HALO], incoming[HALO];
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != ranks + 2)
        MPI_Abort(MPI_COMM_WORLD, 2);
    long steps = strtol(argv[1], NULL, 10), work = strtol(argv[2 + rank], NULL, 10);
    double value = rank;
    for (long step = 1; step <= steps; step++) {
        MPI_Request requests[2];
        MPI_Irecv(incoming, HALO, MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD,
                  &requests[0]);
        PMTAP_BEGIN("solve");
        outgoing[0] = compute(value, work);
        PMTAP_END("solve");
        MPI_Isend(outgoing, HALO, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Status statuses[2];
        MPI_Waitall(2, requests, statuses);
        PMTAP_BEGIN("update");
        value = compute(incoming[0], UPDATE_WORK);
        PMTAP_END("update");
        if (step % STEPS_PER_CHECK == 0)
            MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
