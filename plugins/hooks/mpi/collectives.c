/* A kind promises who has to wait for whom, and all members must give the same. MPI need not wait
 * for a rank that has no data to give, so where that may be, the kind is PMTAP_MESSAGE_AMONG_SOME.
 */
#include "collectives.h"

#include "communicators.h"
#include "requests.h"

struct collective {
    struct channel *channel;
    struct shape shape;
};

static struct collective look_up(MPI_Comm comm)
{
    struct channel *channel = channel_use(KEY(comm));
    return (struct collective){channel, channel ? channel->shape : communicator_shape(comm)};
}

static pmtap_message *add_part(struct call *call, struct channel *channel, uint64_t kind, int root)
{
    const struct shape *shape = &channel->shape;
    uint64_t out = call->record.bytes_out, in = call->record.bytes_in;
    kind = shape->is_inter ? PMTAP_MESSAGE_AMONG_SOME : kind;
    pmtap_message *message = call_add(call, kind, 0, out > in ? out : in);
    message->channel = channel->id;
    message->tag = (uint64_t)channel->place;
    message->sequence = ++channel->collectives;
    message->members = (uint64_t)shape->size + (uint64_t)(shape->is_inter ? shape->peers : 0);
    if (kind == PMTAP_MESSAGE_FROM_ROOT || kind == PMTAP_MESSAGE_TO_ROOT)
        message->peer = (uint64_t)channel_world_rank(channel, root);
    return message;
}

/* Members may start persistent collectives in any order, so each is a channel of its own. Preparing
 * it is a collective that moves nothing. */
static void prepare(struct call *call, struct channel *channel, uint64_t kind, int root)
{
    struct request *request = request_add(call, channel);
    pmtap_message *message = channel ? add_part(call, channel, kind, root) : NULL;
    if (request) {
        request->message = message ? *message : (pmtap_message){.kind = kind};
        request->message.channel = channel ? communicator_child_id(channel) : 0;
        request->message.sequence = 0;
        request_keep(request, call->record.bytes_out, call->record.bytes_in);
    }
    if (message) {
        message->kind = PMTAP_MESSAGE_AMONG_SOME;
        message->peer = message->bytes = 0;
    }
    call->record.bytes_out = call->record.bytes_in = 0;
}

static void record(struct call *call, struct channel *channel, uint64_t kind, int root)
{
    if (call->is_persistent)
        prepare(call, channel, kind, root);
    else if (channel)
        request_follow(call, channel, add_part(call, channel, kind, root));
}

void collective_record(struct call *call, struct channel *channel, uint64_t kind)
{
    record(call, channel, kind, 0);
}

void collective_on(struct call *call, uintptr_t handle, uint64_t kind)
{
    record(call, channel_use(handle), kind, 0);
}

static MPI_Count count_at(const struct blocks *blocks, int index)
{
    if (!blocks->counts)
        return blocks->count;
    return blocks->is_wide ? ((const MPI_Count *)blocks->counts)[index]
                           : ((const int *)blocks->counts)[index];
}

static uint64_t block_bytes(const struct call *call, const struct blocks *blocks, int index)
{
    MPI_Datatype type = blocks->type;
    if (blocks->types)
        type = call->language->is_fortran ? PMPI_Type_f2c(((const MPI_Fint *)blocks->types)[index])
                                          : ((const MPI_Datatype *)blocks->types)[index];
    return bytes_of(count_at(blocks, index), type);
}

static uint64_t total_bytes(const struct call *call, const struct blocks *blocks, int peers)
{
    uint64_t bytes = 0;
    MPI_Count count = blocks->counts ? 0 : blocks->count * peers;
    for (int i = 0; blocks->counts && i < peers; i++) {
        if (blocks->types)
            bytes += block_bytes(call, blocks, i);
        else
            count += count_at(blocks, i);
    }
    return bytes + bytes_of(count, blocks->type);
}

/* For counts that all members know. */
static uint64_t kind_among_all(const struct blocks *blocks, int peers, uint64_t bytes)
{
    for (int i = 0; blocks->counts && i < peers; i++)
        if (!count_at(blocks, i))
            return PMTAP_MESSAGE_AMONG_SOME;
    return bytes ? PMTAP_MESSAGE_ALL_TO_ALL : PMTAP_MESSAGE_AMONG_SOME;
}

void collective_combine(struct call *call, MPI_Comm comm, uint64_t kind, uint64_t bytes)
{
    call->record.bytes_out = call->record.bytes_in = bytes;
    collective_on(call, KEY(comm), bytes ? kind : PMTAP_MESSAGE_AMONG_SOME);
}

static bool is_root(struct shape shape, int root)
{
    return root == (shape.is_inter ? MPI_ROOT : shape.rank);
}

/* Between two groups, the root's has no part but the root's own. */
static bool has_own_block(struct shape shape, int root)
{
    return !shape.is_inter || (root != MPI_ROOT && root != MPI_PROC_NULL);
}

static void set_bytes(struct call *call, uint64_t kind, uint64_t as_root, uint64_t as_member)
{
    call->record.bytes_out = kind == PMTAP_MESSAGE_FROM_ROOT ? as_root : as_member;
    call->record.bytes_in = kind == PMTAP_MESSAGE_FROM_ROOT ? as_member : as_root;
}

void collective_rooted(struct call *call, MPI_Comm comm, uint64_t kind, int root,
                       const struct blocks *data)
{
    struct collective on = look_up(comm);
    bool as_root = is_root(on.shape, root);
    bool as_member = has_own_block(on.shape, root) && !(as_root && kind == PMTAP_MESSAGE_FROM_ROOT);
    uint64_t bytes = as_root || as_member ? block_bytes(call, data, 0) : 0;
    set_bytes(call, kind, as_root ? bytes : 0, as_member ? bytes : 0);
    record(call, on.channel, bytes ? kind : PMTAP_MESSAGE_AMONG_SOME, root);
}

void collective_deal(struct call *call, MPI_Comm comm, uint64_t kind, int root,
                     const struct blocks *at_root, const struct blocks *own)
{
    struct collective on = look_up(comm);
    uint64_t as_root = is_root(on.shape, root) ? total_bytes(call, at_root, on.shape.peers) : 0;
    uint64_t as_member = !has_own_block(on.shape, root) ? 0
                         : own                          ? block_bytes(call, own, 0)
                                                        : block_bytes(call, at_root, on.shape.rank);
    set_bytes(call, kind, as_root, as_member);
    record(call, on.channel, as_member && !at_root->is_uneven ? kind : PMTAP_MESSAGE_AMONG_SOME,
           root);
}

void collective_reduce_scatter(struct call *call, MPI_Comm comm, const struct blocks *data)
{
    struct collective on = look_up(comm);
    call->record.bytes_out = total_bytes(call, data, on.shape.size);
    call->record.bytes_in = block_bytes(call, data, on.shape.rank);
    record(call, on.channel, kind_among_all(data, on.shape.size, call->record.bytes_out), 0);
}

void collective_allgather(struct call *call, MPI_Comm comm, const struct blocks *out,
                          const struct blocks *in)
{
    struct collective on = look_up(comm);
    call->record.bytes_out = out ? block_bytes(call, out, 0) : block_bytes(call, in, on.shape.rank);
    call->record.bytes_in = total_bytes(call, in, on.shape.peers);
    record(call, on.channel, kind_among_all(in, on.shape.peers, call->record.bytes_in), 0);
}

void collective_alltoall(struct call *call, MPI_Comm comm, const struct blocks *out,
                         const struct blocks *in)
{
    struct collective on = look_up(comm);
    uint64_t bytes = call->record.bytes_in = total_bytes(call, in, on.shape.peers);
    call->record.bytes_out = out ? total_bytes(call, out, on.shape.peers) : bytes;
    record(call, on.channel,
           bytes && !in->is_uneven ? PMTAP_MESSAGE_ALL_TO_ALL : PMTAP_MESSAGE_AMONG_SOME, 0);
}

static void count_neighbors(MPI_Comm comm, int rank, int *sources, int *destinations)
{
    int topology, is_weighted;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI_Dist_graph_neighbors_count(comm, sources, destinations, &is_weighted);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, rank, sources);
        *destinations = *sources;
    } else {
        PMPI_Cartdim_get(comm, sources);
        *destinations = *sources *= 2;
    }
}

void collective_neighbors(struct call *call, MPI_Comm comm, const struct blocks *out,
                          const struct blocks *in, bool is_out_shared)
{
    struct collective on = look_up(comm);
    int sources, destinations;
    count_neighbors(comm, on.shape.rank, &sources, &destinations);
    call->record.bytes_out =
        total_bytes(call, out, is_out_shared ? destinations > 0 : destinations);
    call->record.bytes_in = total_bytes(call, in, sources);
    record(call, on.channel, PMTAP_MESSAGE_AMONG_SOME, 0);
}
