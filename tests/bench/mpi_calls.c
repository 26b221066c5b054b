/* One rank's calls, for rounds.h; a "pair" is one call. Rounds take turns: the first, which warms
 * up, goes through the hook, and the next calls PMPI. */
#include "rounds.h"

#include <mpi.h>
#include <pmtap.h>
#include <stdbool.h>

#define CALL(name) (is_hooked ? MPI_##name : PMPI_##name)

static bool is_hooked = true;
static double out, in;
static MPI_Request never;

static void exchange(long calls)
{
    MPI_Request request;
    for (; calls >= 3; calls -= 3) {
        CALL(Irecv)(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
        CALL(Send)(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        CALL(Wait)(&request, MPI_STATUS_IGNORE);
    }
}

static void allreduce(long calls)
{
    while (calls--)
        CALL(Allreduce)(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void post(void)
{
    MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &never);
}

static void test(long calls)
{
    for (int flag; calls--;)
        CALL(Test)(&never, &flag, MPI_STATUS_IGNORE);
}

static void settle(void)
{
    is_hooked = !is_hooked;
    pmtap_flush();
}

int main(int argc, char **argv)
{
    static const struct subject subjects[] = {
        {"exchange", exchange, NULL}, {"allreduce", allreduce, NULL}, {"test", test, post}, {0}};
    never = MPI_REQUEST_NULL;
    MPI_Init(&argc, &argv);
    int status = run_rounds(argc, argv, subjects, settle);
    if (never != MPI_REQUEST_NULL) {
        PMPI_Cancel(&never);
        PMPI_Request_free(&never);
    }
    MPI_Finalize();
    return status;
}
