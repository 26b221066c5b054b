#include "requests.h"

#include "shortfall.h"

enum { REQUEST_BITS = 13 };

static struct request requests[PMTAP_MPI_REQUESTS], *buckets[1 << REQUEST_BITS], *free_requests;
static size_t used;
static uintptr_t done_handle;

/* Both families give one handle to all sends that need no more work. These two go nowhere. */
void requests_start(void)
{
    MPI_Request two[2];
    MPI_Status statuses[2];
    for (int i = 0; i < 2; i++)
        PMPI_Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &two[i]);
    done_handle = two[0] == two[1] ? KEY(two[0]) : 0;
    PMPI_Waitall(2, two, statuses);
}

/* Whether the request that `call` starts was complete at once. Only some such are recognised. */
static bool request_is_done(const struct call *call)
{
    return KEY(call_request_at(call, call->request, 0)) == done_handle;
}

struct request *request_add(const struct call *call, struct channel *channel)
{
    if (!free_requests && used == PMTAP_MPI_REQUESTS) {
        shortfall_count(SHORT_OF_REQUESTS);
        return NULL;
    }
    struct request *request = free_requests ? free_requests : &requests[used++];
    free_requests = request->next;
    request->handle = KEY(call_request_at(call, call->request, 0));
    request->link = &buckets[bucket_of(request->handle, REQUEST_BITS)];
    if ((request->next = *request->link))
        request->next->link = &request->next;
    *request->link = request;
    if ((request->channel = channel))
        channel->users++;
    request->send_half = NULL;
    request->is_active = true;
    request->is_claimed = request->is_persistent = false;
    request->is_cancelled = request->brings_bytes = false;
    return request;
}

void request_keep(struct request *request, uint64_t bytes_out, uint64_t bytes_in)
{
    request->is_persistent = true;
    request->is_active = false;
    request->bytes_out = bytes_out;
    request->bytes_in = bytes_in;
}

struct request *request_find(MPI_Request handle, bool may_be_claimed)
{
    struct request *request = buckets[bucket_of(KEY(handle), REQUEST_BITS)];
    while (request && (request->handle != KEY(handle) || (request->is_claimed && !may_be_claimed)))
        request = request->next;
    return request;
}

void request_remove(struct request *request)
{
    if ((*request->link = request->next))
        request->next->link = request->link;
    if (request->channel)
        channel_release(request->channel);
    request->next = free_requests;
    free_requests = request;
}

pmtap_message *request_record(struct call *call, const struct request *request)
{
    const pmtap_message *start = &request->message;
    pmtap_message *end = call_add(call, start->kind, start->flags, start->bytes);
    uint64_t polled = end->polled;
    *end = *start;
    end->polled = polled;
    return end;
}

struct request *request_follow(struct call *call, struct channel *channel, pmtap_message *message)
{
    struct request *request = NULL;
    if (call->request && !request_is_done(call)) {
        if ((request = request_add(call, channel))) {
            request->message = *message;
            request->message.started = call->began;
        }
        message->flags |= PMTAP_MESSAGE_IS_PENDING;
    } else if (call->request && message->kind == PMTAP_MESSAGE_SEND) {
        message->flags |= PMTAP_MESSAGE_IS_EAGER;
    }
    return request;
}
