#include "communicators.h"

#include "collectives.h"

enum { WORLD_ID = 1, ID_BITS = 56, BATCH = 256 };

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash * 0x9e3779b97f4a7c15U ^ value) + 1;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9U;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111ebU;
    return (hash ^ hash >> 31) >> (64 - ID_BITS);
}

uint64_t communicator_child_id(const struct channel *parent)
{
    return mix(parent->id, parent->collectives);
}

struct shape communicator_shape(MPI_Comm comm)
{
    struct shape shape;
    int is_inter;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &shape.rank);
    PMPI_Comm_size(comm, &shape.size);
    shape.peers = shape.size;
    shape.is_inter = is_inter;
    if (is_inter)
        PMPI_Comm_remote_size(comm, &shape.peers);
    return shape;
}

static MPI_Group group_of(MPI_Comm comm, bool is_remote)
{
    MPI_Group group;
    (is_remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    return group;
}

static int first_member(MPI_Comm comm, bool is_remote)
{
    MPI_Group group = group_of(comm, is_remote);
    int in_world;
    channel_translate(group, 1, &(int){0}, &in_world);
    PMPI_Group_free(&group);
    return in_world;
}

/* 0 if one is from another world. */
static uint64_t hash_members(MPI_Comm comm, bool is_remote, int size)
{
    MPI_Group group = group_of(comm, is_remote);
    uint64_t hash = 1;
    for (int first = 0; hash && first < size; first += BATCH) {
        int ranks[BATCH], in_world[BATCH], count = size - first < BATCH ? size - first : BATCH;
        for (int i = 0; i < count; i++)
            ranks[i] = first + i;
        channel_translate(group, count, ranks, in_world);
        for (int i = 0; hash && i < count; i++)
            hash = in_world[i] == MPI_UNDEFINED ? 0 : mix(hash, (uint64_t)in_world[i]);
    }
    PMPI_Group_free(&group);
    return hash;
}

/* What one call makes has no members in common, so the first member tells them apart. That spares
 * translating all ranks, which takes Open MPI quadratic time. */
static struct channel *add(MPI_Comm comm, uint64_t origin)
{
    struct shape shape = communicator_shape(comm);
    int local = first_member(comm, false),
        remote = shape.is_inter ? first_member(comm, true) : local;
    struct channel *channel =
        channel_add(KEY(comm), mix(origin, (uint64_t)(local < remote ? local : remote)));
    if (channel) {
        channel->shape = shape;
        channel->place = shape.rank + (remote < local ? shape.peers : 0);
        channel->peers = group_of(comm, shape.is_inter);
    }
    return channel;
}

void communicators_start(void)
{
    channels_start();
    struct channel *world = channel_add(KEY(MPI_COMM_WORLD), WORLD_ID);
    if (world) {
        world->shape = communicator_shape(MPI_COMM_WORLD);
        world->place = world->shape.rank;
    }
    add(MPI_COMM_SELF, 0);
}

/* The handle may have been that of one whose end was not seen. */
static void disown(uintptr_t handle)
{
    struct channel *stale = channel_find(handle);
    if (stale)
        channel_unlist(stale);
}

/* Making one is a collective on the parent, whose number then gives the order of creation. */
static struct channel *record_creation(struct call *call, MPI_Comm parent, uintptr_t made)
{
    disown(made);
    struct channel *channel = channel_use(KEY(parent));
    collective_record(call, channel, PMTAP_MESSAGE_AMONG_SOME);
    return channel;
}

void communicator_derive(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    const struct channel *from = record_creation(call, parent, KEY(made));
    if (from && made != MPI_COMM_NULL)
        add(made, communicator_child_id(from));
}

static struct channel *add_alike(const struct channel *from, uintptr_t handle)
{
    struct channel *channel = from ? channel_add(handle, communicator_child_id(from)) : NULL;
    if (channel) {
        channel->shape = from->shape;
        channel->place = from->place;
    }
    return channel;
}

void communicator_duplicate(struct call *call, MPI_Comm parent, MPI_Comm made)
{
    const struct channel *from = record_creation(call, parent, KEY(made));
    struct channel *channel = add_alike(from, KEY(made));
    if (channel && from->peers != MPI_GROUP_NULL)
        channel->peers = group_of(parent, from->shape.is_inter);
}

void communicator_open(struct call *call, MPI_Comm parent, uintptr_t file_or_window)
{
    add_alike(record_creation(call, parent, file_or_window), file_or_window);
}

/* Its members have made the same number of communicators with just these members before. */
void communicator_gather(struct call *call, MPI_Comm made, int tag)
{
    disown(KEY(made));
    struct channel *world = channel_find(KEY(MPI_COMM_WORLD));
    if (!world || made == MPI_COMM_NULL)
        return;
    struct shape shape = communicator_shape(made);
    uint64_t local = hash_members(made, false, shape.size);
    uint64_t remote = shape.is_inter ? hash_members(made, true, shape.peers) : local;
    uint64_t members = mix(local + remote, (uint64_t)tag);
    uint64_t order = local && remote ? channel_count(world, members) : 0;
    if (order)
        collective_record(call, add(made, mix(members, order)), PMTAP_MESSAGE_AMONG_SOME);
}

void communicator_hold(struct call *call, uintptr_t handle)
{
    call_lock();
    if ((call->held = channel_find(handle)))
        call->held->users++;
    call_unlock();
}

void communicator_close(struct call *call, bool may_wait)
{
    if (may_wait)
        collective_record(call, call->held, PMTAP_MESSAGE_AMONG_SOME);
    if (call->held)
        channel_unlist(call->held);
}
