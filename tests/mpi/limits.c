/* One rank sends to itself, from several threads or until a table of the hook is full. Messages
 * with one tag differ in size. */
#include "../programs/heap_watch.h"
#include "check.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 2000, ROOM = 64 };
enum { TOO_MANY_REQUESTS = 65536 + 3, TOO_MANY_TAGS = 262144 + 3, TOO_MANY_COMMS = 4096 + 3 };

static const char out[ROOM];

static void exchange(MPI_Comm comm, int tag, int size)
{
    char in[ROOM];
    MPI_Request requests[2];
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, tag, comm, &requests[0]);
    MPI_Issend(out, size, MPI_BYTE, 0, tag, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void *exchange_many(void *tag)
{
    for (int round = 0; round < ROUNDS; round++)
        exchange(WORLD, *(int *)tag, round % ROOM);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    int tags[THREADS];
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        CHECK(!pthread_create(&ids[i], NULL, exchange_many, &tags[i]));
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(ids[i], NULL);
}

/* Tag 2 is posted while the table is full, and again when it has room. */
static void requests(void)
{
    static MPI_Request idle[TOO_MANY_REQUESTS];
    exchange(WORLD, 2, 1);
    for (int i = 0; i < TOO_MANY_REQUESTS; i++)
        MPI_Recv_init(NULL, 0, MPI_BYTE, 0, 1, WORLD, &idle[i]);
    exchange(WORLD, 2, 2);
    for (int i = 0; i < TOO_MANY_REQUESTS; i++)
        MPI_Request_free(&idle[i]);
    exchange(WORLD, 2, 3);
    exchange(WORLD, 3, 4);
}

/* Tag 2 finds the table full, and is used again when it has room. */
static void tags(void)
{
    MPI_Comm greedy;
    MPI_Comm_dup(WORLD, &greedy);
    exchange(WORLD, 3, 1);
    for (int tag = 0; tag < TOO_MANY_TAGS; tag++)
        MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, tag, NULL, 0, MPI_BYTE, 0, tag, greedy,
                     MPI_STATUS_IGNORE);
    exchange(WORLD, 2, 2);
    MPI_Comm_free(&greedy);
    exchange(WORLD, 2, 3);
    exchange(WORLD, 3, 4);
    MPI_Comm_dup(WORLD, &greedy);
    exchange(greedy, 2, 5);
    MPI_Comm_free(&greedy);
}

static void communicators(void)
{
    static MPI_Comm comms[TOO_MANY_COMMS];
    for (int i = 0; i < TOO_MANY_COMMS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
    exchange(comms[TOO_MANY_COMMS - 1], 2, 1);
    for (int i = 0; i < TOO_MANY_COMMS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Comm_dup(WORLD, &comms[0]);
    exchange(comms[0], 2, 2);
}

/* The receive that is given up takes the first message of tag 2. */
static void abandoned(void)
{
    static char in[ROOM];
    MPI_Request request;
    MPI_Irecv(in, ROOM, MPI_BYTE, 0, 2, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Send(out, 1, MPI_BYTE, 0, 2, WORLD);
    exchange(WORLD, 2, 2);
    exchange(WORLD, 3, 3);
}

static void failed(void)
{
    char in[1];
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(in, 1, MPI_BYTE, 0, 2, WORLD, &request);
    MPI_Send(out, 9, MPI_BYTE, 0, 2, WORLD);
    CHECK(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE) != MPI_SUCCESS);
    exchange(WORLD, 2, 2);
    exchange(WORLD, 3, 3);
}

/* MPI has filled its own pools by the second round. */
static void heap(void)
{
    int tag = 0;
    exchange_many(&tag);
    is_counting = 1;
    for (tag = 1; tag < ROUNDS; tag++)
        exchange(WORLD, tag, 1);
    is_counting = 0;
    printf("%d\n", allocations);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"threads", threads},     {"requests", requests},           {"tags", tags},
                 {"abandoned", abandoned}, {"communicators", communicators}, {"heap", heap},
                 {"failed", failed}};
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    CHECK(level == MPI_THREAD_MULTIPLE && argc == 2);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return MPI_Finalize();
}
