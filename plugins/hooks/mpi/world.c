#include "world.h"

#include "collectives.h"
#include "communicators.h"
#include "requests.h"
#include "shortfall.h"

static bool is_started;

void world_start(struct call *call)
{
    int level;
    PMPI_Query_thread(&level);
    call_set_threaded(level == MPI_THREAD_MULTIPLE);
    struct shape world = communicator_shape(MPI_COMM_WORLD);
    pmtap_set_rank(world.rank, world.size);
    communicators_start();
    requests_start();
    is_started = true;
    collective_on(call, KEY(MPI_COMM_WORLD), PMTAP_MESSAGE_AMONG_SOME);
}

void world_end(struct call *call)
{
    call_lock();
    if (is_started) {
        collective_on(call, KEY(MPI_COMM_WORLD), PMTAP_MESSAGE_AMONG_SOME);
        channels_end();
    }
    is_started = false;
    shortfall_report();
    call_unlock();
}

/* The other ranks are killed, and leave their data in their arenas. */
void world_abort(void)
{
    call_lock();
    shortfall_report();
    call_unlock();
    pmtap_flush();
}
