#include "mpi/transport.h"

#include "analysis/team/team.h"
#include "console/say.h"
#include "reader/memory.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

/* MPI counts in int. */
enum { PIECE_LIMIT = 1 << 30 };

enum tag { DIRECT = 1, EXCHANGED };

struct requests {
    MPI_Request *items;
    size_t count;
};

static MPI_Request *new_request(struct requests *requests)
{
    requests->items = array_extend(requests->items, requests->count, sizeof(MPI_Request));
    return &requests->items[requests->count++];
}

/* MPI_Wait may spin, on a processor that the awaited member needs. */
static void await(struct requests *requests)
{
    for (size_t i = 0; i < requests->count;) {
        int is_done;
        MPI_Test(&requests->items[i], &is_done, MPI_STATUS_IGNORE);
        if (is_done)
            i++;
        else
            sched_yield();
    }
    free(requests->items);
    *requests = (struct requests){0};
}

static struct parcel parcel_of_length(size_t length)
{
    return (struct parcel){length ? reallocate(NULL, length, 1) : NULL, length, length, 0};
}

static int piece_at(const struct parcel *parcel, size_t offset)
{
    return parcel->length - offset < PIECE_LIMIT ? (int)(parcel->length - offset) : PIECE_LIMIT;
}

static void start_sending(struct requests *requests, uint32_t to, enum tag tag,
                          const struct parcel *parcel)
{
    for (size_t at = 0; at < parcel->length; at += PIECE_LIMIT)
        MPI_Isend(parcel->bytes + at, piece_at(parcel, at), MPI_BYTE, (int)to, (int)tag,
                  MPI_COMM_WORLD, new_request(requests));
}

static struct parcel start_receiving(struct requests *requests, uint32_t from, enum tag tag,
                                     size_t length)
{
    struct parcel parcel = parcel_of_length(length);
    for (size_t at = 0; at < length; at += PIECE_LIMIT)
        MPI_Irecv(parcel.bytes + at, piece_at(&parcel, at), MPI_BYTE, (int)from, (int)tag,
                  MPI_COMM_WORLD, new_request(requests));
    return parcel;
}

static void send_parcel(uint32_t to, const struct parcel *parcel)
{
    struct requests requests = {0};
    uint64_t length = parcel->length;
    MPI_Isend(&length, 1, MPI_UINT64_T, (int)to, DIRECT, MPI_COMM_WORLD, new_request(&requests));
    start_sending(&requests, to, DIRECT, parcel);
    await(&requests);
}

static struct parcel receive_parcel(uint32_t from)
{
    struct requests requests = {0};
    uint64_t length = 0;
    MPI_Irecv(&length, 1, MPI_UINT64_T, (int)from, DIRECT, MPI_COMM_WORLD, new_request(&requests));
    await(&requests);
    struct parcel parcel = start_receiving(&requests, from, DIRECT, length);
    await(&requests);
    return parcel;
}

static void announce_parcel(struct parcel *parcel)
{
    struct requests requests = {0};
    uint64_t length = parcel->length;
    MPI_Ibcast(&length, 1, MPI_UINT64_T, LEADER, MPI_COMM_WORLD, new_request(&requests));
    await(&requests);
    if (!team_leads())
        *parcel = parcel_of_length(length);
    for (size_t at = 0; at < length; at += PIECE_LIMIT)
        MPI_Ibcast(parcel->bytes + at, piece_at(parcel, at), MPI_BYTE, LEADER, MPI_COMM_WORLD,
                   new_request(&requests));
    await(&requests);
}

static void exchange_parcels(struct parcel *parcels)
{
    const size_t size = team_size();
    struct requests requests = {0};
    uint64_t *lengths = allocate(2 * size, sizeof *lengths), *coming = lengths + size;
    for (size_t i = 0; i < size; i++)
        lengths[i] = parcels[i].length;
    MPI_Ialltoall(lengths, 1, MPI_UINT64_T, coming, 1, MPI_UINT64_T, MPI_COMM_WORLD,
                  new_request(&requests));
    await(&requests);

    struct parcel *sent = parcels_new();
    for (uint32_t step = 1; step < size; step++) {
        uint32_t other = (uint32_t)((team_place() + step) % size);
        sent[other] = parcels[other];
        parcels[other] = start_receiving(&requests, other, EXCHANGED, coming[other]);
        start_sending(&requests, other, EXCHANGED, &sent[other]);
    }
    await(&requests);
    parcels_free(sent);
    free(lengths);
}

static void end_all_unless_finished(void)
{
    int is_finished;
    MPI_Finalized(&is_finished);
    if (!is_finished)
        MPI_Abort(MPI_COMM_WORLD, STATUS_FAILED);
}

void transport_start(int *argc, char ***argv)
{
    int place, size;
    MPI_Init(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &place);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    atexit(end_all_unless_finished);
    team_join(&(struct team_transport){(uint32_t)place, (uint32_t)size, exchange_parcels,
                                       announce_parcel, send_parcel, receive_parcel});
}

void transport_finish(void)
{
    MPI_Finalize();
}
