/* A send is numbered when it starts. A receive is numbered when it completes, since only then is it
 * known which message it took, if any. */
#include "messages.h"

#include "shortfall.h"

static uint64_t wildcard_flag(int source, int tag)
{
    return source == MPI_ANY_SOURCE || tag == MPI_ANY_TAG ? PMTAP_MESSAGE_IS_WILDCARD : 0;
}

static void lose_wildcard(struct channel *channel)
{
    shortfall_count(UNKNOWN_OUTCOME);
    channel_lose_count(channel, PMTAP_MESSAGE_RECEIVE, MPI_ANY_SOURCE, MPI_ANY_TAG);
}

struct request *message_send(struct call *call, MPI_Comm comm, int destination, int tag,
                             uint64_t bytes, uint64_t flags)
{
    if (destination == MPI_PROC_NULL)
        return NULL;
    call->record.bytes_out += bytes;
    struct channel *channel = channel_use(KEY(comm));
    if (!channel)
        return NULL;
    pmtap_message *message = call_add(call, PMTAP_MESSAGE_SEND, flags, bytes);
    channel_number(channel, destination, tag, message);
    struct request *request = request_follow(call, channel, message);
    if (request) {
        request->peer = destination;
        request->tag = tag;
    }
    return request;
}

void message_receive(struct call *call, MPI_Comm comm, int source, int tag, uint64_t capacity)
{
    if (source == MPI_PROC_NULL)
        return;
    struct channel *channel = channel_use(KEY(comm));
    uint64_t flags = wildcard_flag(source, tag), bytes = capacity;
    if (!call->error) { /* Fortran has no status otherwise */
        MPI_Status converted;
        const MPI_Status *status = call_status_at(call, 0, &converted);
        bytes = bytes_in_status(status);
        source = status->MPI_SOURCE;
        tag = status->MPI_TAG;
    }
    call->record.bytes_in += bytes;
    if (!channel)
        return;
    if (wildcard_flag(source, tag))
        lose_wildcard(channel);
    else
        channel_number(channel, source, tag, call_add(call, PMTAP_MESSAGE_RECEIVE, flags, bytes));
}

static struct request *await(struct call *call, uint64_t kind, MPI_Comm comm, int peer, int tag)
{
    if (peer == MPI_PROC_NULL)
        return NULL;
    struct channel *channel = channel_use(KEY(comm));
    struct request *request = request_add(call, channel);
    if (!request) {
        if (channel)
            channel_lose_count(channel, kind, peer, tag);
        return NULL;
    }
    request->message =
        (pmtap_message){.kind = kind, .flags = wildcard_flag(peer, tag), .started = call->began};
    request->peer = peer;
    request->tag = tag;
    request->brings_bytes = kind == PMTAP_MESSAGE_RECEIVE;
    return request;
}

void message_post(struct call *call, MPI_Comm comm, int source, int tag)
{
    await(call, PMTAP_MESSAGE_RECEIVE, comm, source, tag);
}

void message_post_after(struct call *call, struct request *send, MPI_Comm comm, int source, int tag,
                        uint64_t capacity)
{
    struct request *request = await(call, PMTAP_MESSAGE_RECEIVE, comm, source, tag);
    if (!request)
        return;
    request->message.bytes = capacity;
    request->brings_bytes = false;
    request->send_half = send;
    if (request->channel && wildcard_flag(source, tag))
        lose_wildcard(request->channel);
}

void message_prepare(struct call *call, uint64_t kind, MPI_Comm comm, int peer, int tag,
                     uint64_t bytes, uint64_t flags)
{
    struct request *request = await(call, kind, comm, peer, tag);
    if (!request)
        return;
    request->message.bytes = bytes;
    request->message.flags |= flags;
    request_keep(request, bytes, 0);
}

static void start(struct call *call, struct request *request)
{
    request->is_active = true;
    request->is_cancelled = false;
    request->message.started = call->began;
    call->record.bytes_out += request->bytes_out;
    call->record.bytes_in += request->bytes_in;
    if (request->message.kind == PMTAP_MESSAGE_RECEIVE || !request->channel)
        return;
    if (request->message.kind == PMTAP_MESSAGE_SEND)
        channel_number(request->channel, request->peer, request->tag, &request->message);
    else
        request->message.sequence++;
    pmtap_message *pending = request_record(call, request);
    pending->flags |= PMTAP_MESSAGE_IS_PENDING;
    pending->started = 0;
}

void message_start(struct call *call, const void *requests, int count)
{
    for (int i = 0; i < count; i++) {
        struct request *request = request_find(call_request_at(call, requests, i), false);
        if (request && request->is_persistent)
            start(call, request);
    }
}
