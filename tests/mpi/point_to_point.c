/* Rank 0 sends to rank 1 in every way. All messages have one tag, and each a size of its own, so a
 * match that is shifted has ends of different sizes. */
#include "check.h"

#include <sched.h>

enum { TAG = 5, ROOM = 1 << 17, MANY = 3000 };

static char out[ROOM], in[4][ROOM], attached[2 * ROOM];
static int rank, size_so_far;

static int next_size(void)
{
    return ++size_so_far;
}

static void send_some(int count)
{
    while (count--)
        MPI_Send(out, next_size(), MPI_BYTE, 1, TAG, WORLD);
}

static void post(int slot, int source, int tag, MPI_Request *requests)
{
    MPI_Irecv(in[slot], ROOM, MPI_BYTE, source, tag, WORLD, &requests[slot]);
}

static void receive(void)
{
    MPI_Recv(in[3], ROOM, MPI_BYTE, 0, TAG, WORLD, MPI_STATUS_IGNORE);
}

static void every_send(void)
{
    MPI_Request requests[4];
    if (rank == 1) {
        post(0, 0, TAG, requests);
        post(1, 0, TAG, requests);
        MPI_Barrier(WORLD);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 6; i++)
            receive();
        return;
    }
    MPI_Buffer_attach(attached, sizeof attached);
    MPI_Barrier(WORLD);
    MPI_Rsend(out, next_size(), MPI_BYTE, 1, TAG, WORLD);
    MPI_Irsend(out, next_size(), MPI_BYTE, 1, TAG, WORLD, &requests[0]);
    MPI_Ssend(out, next_size(), MPI_BYTE, 1, TAG, WORLD);
    MPI_Bsend(out, next_size(), MPI_BYTE, 1, TAG, WORLD);
    MPI_Issend(out, next_size(), MPI_BYTE, 1, TAG, WORLD, &requests[1]);
    MPI_Ibsend(out, next_size(), MPI_BYTE, 1, TAG, WORLD, &requests[2]);
    MPI_Isend(out, ROOM, MPI_BYTE, 1, TAG, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Issend(out, next_size(), MPI_BYTE, 1, TAG, WORLD, &requests[0]);
    MPI_Request_free(&requests[0]);
}

/* Returns how many it has completed. */
static int try_form(int form, MPI_Request *requests)
{
    int flag = 1, index = 0, count = 1, indices[3];
    if (form == 0)
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    else if (form == 1)
        MPI_Waitsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    else if (form == 2)
        MPI_Testany(3, requests, &index, &flag, MPI_STATUS_IGNORE);
    else if (form == 3)
        MPI_Testsome(3, requests, &count, indices, MPI_STATUSES_IGNORE);
    else if (form == 4)
        MPI_Testall(3, requests, &flag, MPI_STATUSES_IGNORE);
    else
        MPI_Test(&requests[requests[2] == MPI_REQUEST_NULL ? 0 : 2], &flag, MPI_STATUS_IGNORE);
    return flag * (form == 4 ? 2 : count);
}

static void every_completion(void)
{
    for (int form = 0; form < 6; form++) {
        MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        if (rank == 1) {
            post(0, MPI_ANY_SOURCE, MPI_ANY_TAG, requests);
            post(2, 0, TAG, requests);
            CHECK(form < 2 || try_form(form, requests) == 0);
        }
        MPI_Barrier(WORLD);
        if (rank == 0)
            send_some(2);
        for (int done = 0; rank == 1 && done < 2; sched_yield())
            done += try_form(form, requests);
    }
}

/* The wildcard takes the first message, and is the last to be waited for. */
static void wildcard_and_cancel(void)
{
    MPI_Request requests[3];
    MPI_Status status;
    int was_cancelled;
    if (rank == 0) {
        MPI_Barrier(WORLD);
        send_some(4);
        return;
    }
    post(0, 0, TAG, requests);
    MPI_Cancel(&requests[0]);
    MPI_Request_free(&requests[0]);
    post(0, MPI_ANY_SOURCE, TAG, requests);
    post(1, 0, TAG, requests);
    post(2, 0, TAG, requests);
    MPI_Cancel(&requests[1]);
    MPI_Barrier(WORLD);
    MPI_Recv(in[3], ROOM, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &status);
    CHECK(status.MPI_TAG == TAG);
    MPI_Wait(&requests[2], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], &status);
    MPI_Test_cancelled(&status, &was_cancelled);
    CHECK(was_cancelled);
    MPI_Cancel(&requests[0]); /* too late */
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    receive();
}

static void probes(void)
{
    MPI_Message first, second;
    MPI_Request request;
    int flag = 0;
    if (rank == 0) {
        send_some(3);
        return;
    }
    MPI_Mprobe(MPI_ANY_SOURCE, TAG, WORLD, &first, MPI_STATUS_IGNORE);
    for (; !flag; sched_yield())
        MPI_Improbe(0, TAG, WORLD, &flag, &second, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, TAG + 1, WORLD, &flag, MPI_STATUS_IGNORE);
    MPI_Probe(0, TAG, WORLD, MPI_STATUS_IGNORE);
    receive();
    MPI_Imrecv(in[0], ROOM, MPI_BYTE, &second, &request);
    MPI_Mrecv(in[1], ROOM, MPI_BYTE, &first, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 2; i++) {
        if (rank == 0)
            MPI_Send_init(out, next_size(), MPI_BYTE, 1, TAG, WORLD, &requests[i]);
        else
            MPI_Recv_init(in[i], ROOM, MPI_BYTE, i ? 0 : MPI_ANY_SOURCE, TAG, WORLD, &requests[i]);
    }
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* the other is inactive */
    for (int i = 0; i < 2; i++)
        MPI_Request_free(&requests[i]);
}

static void thousands(void)
{
    static MPI_Request requests[MANY];
    static char room[MANY][64];
    for (int i = 0; i < MANY; i++) {
        if (rank == 0)
            MPI_Isend(out, i % 61, MPI_BYTE, 1, TAG, WORLD, &requests[i]);
        else
            MPI_Irecv(room[i], 64, MPI_BYTE, i % 3 ? 0 : MPI_ANY_SOURCE, TAG, WORLD,
                      &requests[MANY - 1 - i]);
    }
    MPI_Waitall(MANY, requests, MPI_STATUSES_IGNORE);
}

static void special_arguments(void)
{
    MPI_Request requests[2];
    MPI_Datatype absolute;
    MPI_Aint address;
    MPI_Isend(out, 9, MPI_BYTE, MPI_PROC_NULL, TAG, WORLD, &requests[1]);
    post(0, MPI_PROC_NULL, TAG, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(out, 1000, MPI_INT, rank ? MPI_PROC_NULL : 1, TAG, in[0], 2000, MPI_INT,
                 rank ? 0 : MPI_PROC_NULL, TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Get_address(in[0], &address);
    MPI_Type_create_hindexed(1, (int[]){500}, &address, MPI_DOUBLE, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Sendrecv_replace(MPI_BOTTOM, 1, absolute, 1 - rank, TAG, 1 - rank, TAG, WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Type_free(&absolute);
}

static void errors(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK(MPI_Send(out, -1, MPI_BYTE, 1 - rank, TAG, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Send(out, 1, MPI_BYTE, 99, TAG, WORLD) != MPI_SUCCESS);
    CHECK(MPI_Recv(in[0], 1, MPI_DATATYPE_NULL, 0, TAG, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(rank || MPI_Bcast(in[0], 1, MPI_BYTE, 99, WORLD) != MPI_SUCCESS);
    if (rank == 0) {
        send_some(2);
        return;
    }
    CHECK(MPI_Recv(in[0], 1, MPI_BYTE, 0, TAG, WORLD, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    receive();
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    every_send();
    every_completion();
    wildcard_and_cancel();
    probes();
    persistent();
    thousands();
    special_arguments();
    errors();
    if (argc > 1) {
        MPI_Barrier(WORLD);
        if (rank == 1)
            MPI_Abort(WORLD, 7);
        MPI_Barrier(WORLD);
    }
    return MPI_Finalize();
}
