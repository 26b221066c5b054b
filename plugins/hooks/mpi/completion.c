#include "completion.h"

#include "shortfall.h"

enum { SPARE_COUNT = 8 };

/* For a call with more requests than it has room for on the stack. */
struct spare_statuses {
    bool is_taken;
    MPI_Status statuses[PMTAP_MPI_REQUESTS];
};

static struct spare_statuses spares[SPARE_COUNT];

static void *borrow_statuses(struct call *call, int count)
{
    if (count <= CALL_STATUSES)
        return call->own_statuses;
    for (int i = 0; i < SPARE_COUNT && count <= PMTAP_MPI_REQUESTS; i++) {
        if (!spares[i].is_taken) {
            spares[i].is_taken = true;
            call->borrowed = &spares[i];
            return spares[i].statuses;
        }
    }
    return NULL;
}

/* Makes the list in the order of the array. Returns whether any needs its status. */
static bool claim(struct call *call, const void *requests, int count)
{
    bool needs_status = false;
    struct request **end = &call->claimed;
    call->request = requests;
    for (int i = 0; requests && i < count; i++) {
        MPI_Request handle = call_request_at(call, requests, i);
        if (handle == MPI_REQUEST_NULL)
            continue;
        struct request *request = request_find(handle, false);
        call->has_requests |= !request || request->is_active;
        for (; request; request = request->send_half) {
            request->is_claimed = true;
            request->index = i;
            needs_status |= request->brings_bytes || request->is_cancelled;
            *end = request;
            end = &request->next_claimed;
        }
    }
    *end = NULL;
    return needs_status;
}

void *completion_claim(struct call *call, const void *requests, int count, void *statuses,
                       bool has_many_statuses)
{
    const struct language *language = call->language;
    call_lock();
    bool needs_status = claim(call, requests, count);
    if (statuses != (has_many_statuses ? language->ignored_statuses : language->ignored_status))
        call->statuses = statuses;
    else if (needs_status)
        call->statuses = borrow_statuses(call, has_many_statuses ? count : 1);
    call_unlock();
    return call->statuses ? call->statuses : statuses;
}

static bool is_point_to_point(const struct request *request)
{
    return request->channel && (request->message.kind == PMTAP_MESSAGE_SEND ||
                                request->message.kind == PMTAP_MESSAGE_RECEIVE);
}

/* A receive is recorded without a number, since those posted after it may have wrong ones by now.
 */
static void lose(struct call *call, struct request *request)
{
    const pmtap_message *message = &request->message;
    shortfall_count(UNKNOWN_OUTCOME);
    if (!is_point_to_point(request))
        return;
    channel_lose_count(request->channel, message->kind, request->peer, request->tag);
    if (message->kind == PMTAP_MESSAGE_RECEIVE && !(message->flags & PMTAP_MESSAGE_IS_WILDCARD)) {
        call_finds(call, true);
        channel_number(request->channel, request->peer, request->tag,
                       request_record(call, request));
    }
}

static void receive_as_posted(struct call *call, struct request *request)
{
    call->record.bytes_in += request->message.bytes;
    if (request->channel && !(request->message.flags & PMTAP_MESSAGE_IS_WILDCARD))
        channel_number(request->channel, request->peer, request->tag,
                       request_record(call, request));
}

/* `status` may be null. */
static void record_completion(struct call *call, struct request *request, const MPI_Status *status)
{
    int was_cancelled = false;
    if (status && request->is_cancelled)
        PMPI_Test_cancelled(status, &was_cancelled);
    if (was_cancelled && request->brings_bytes)
        return;
    if (was_cancelled || (!status && (request->brings_bytes || request->is_cancelled))) {
        lose(call, request);
        return;
    }
    if (request->message.kind == PMTAP_MESSAGE_RECEIVE && !request->brings_bytes) {
        receive_as_posted(call, request);
        return;
    }
    pmtap_message *message = request->channel ? request_record(call, request) : NULL;
    if (!request->brings_bytes)
        return;
    uint64_t bytes = bytes_in_status(status);
    call->record.bytes_in += bytes;
    if (message)
        message->bytes = bytes;
    if (message && message->kind == PMTAP_MESSAGE_RECEIVE)
        channel_number(request->channel, status->MPI_SOURCE, status->MPI_TAG, message);
}

/* Takes `*link` off the call's list. */
static void retire(struct request **link)
{
    struct request *request = *link;
    *link = request->next_claimed;
    request->is_claimed = request->is_active = false;
    if (!request->is_persistent)
        request_remove(request);
}

static void complete(struct call *call, struct request **link, int status_index)
{
    struct request *request = *link;
    MPI_Status converted;
    bool reads_status = call->statuses && (request->brings_bytes || request->is_cancelled);
    if (request->is_active)
        record_completion(call, request,
                          reads_status ? call_status_at(call, status_index, &converted) : NULL);
    retire(link);
}

void completion_all(struct call *call, bool is_complete)
{
    if (call->error || !call_finds(call, is_complete && call->has_requests))
        return;
    while (call->claimed)
        complete(call, &call->claimed, call->claimed->index);
}

/* Some versions of MPICH add 1 to MPI_UNDEFINED for Fortran. */
void completion_some(struct call *call, int count, const int *indices)
{
    if (call->error || !call_finds(call, count > 0 && indices[0] >= 0))
        return;
    struct request **link = &call->claimed;
    for (int i = 0; i < count; i++) {
        /* MPI gives them in rising order, but need not. */
        if (i && indices[i] < indices[i - 1])
            link = &call->claimed;
        int index = indices[i] - call->language->first_index;
        while (*link && (*link)->index < index)
            link = &(*link)->next_claimed;
        while (*link && (*link)->index == index)
            complete(call, link, i);
    }
}

/* A call that fails may have completed any of its requests. Only in C is a handle sure to show it.
 */
static bool has_survived_error(const struct call *call, const struct request *request)
{
    return !request->is_active ||
           (!call->language->is_fortran && !request->is_persistent &&
            KEY(call_request_at(call, call->request, request->index)) == request->handle);
}

void completion_let_go(struct call *call)
{
    while (call->claimed) {
        struct request *request = call->claimed;
        if (call->error && !has_survived_error(call, request)) {
            if (request->brings_bytes || request->message.kind == PMTAP_MESSAGE_RECEIVE)
                lose(call, request);
            retire(&call->claimed);
        } else {
            request->is_claimed = false;
            call->claimed = request->next_claimed;
        }
    }
    if (call->borrowed)
        call->borrowed->is_taken = false;
}

void completion_cancel(const struct call *call, const void *request)
{
    call_lock();
    struct request *known = request ? request_find(call_request_at(call, request, 0), true) : NULL;
    if (known)
        known->is_cancelled = true;
    call_unlock();
}

void completion_look_last(struct call *call, const void *request)
{
    call_lock();
    bool needs_status = claim(call, request, 1) && call->has_requests;
    call_unlock();
    int is_complete = false;
    if (needs_status)
        PMPI_Request_get_status(call_request_at(call, request, 0), &is_complete,
                                call->own_statuses);
    call->statuses = is_complete ? call->own_statuses : NULL;
}

/* A send that is given up never holds its sender, so its end is recorded here. */
void completion_free(struct call *call)
{
    while (call->claimed) {
        struct request *request = call->claimed;
        if (request->message.kind == PMTAP_MESSAGE_SEND)
            request->message.flags |= PMTAP_MESSAGE_IS_EAGER;
        if (request->is_active)
            record_completion(call, request, call->statuses);
        request->is_persistent = false;
        retire(&call->claimed);
    }
}

void completion_expect_bytes(struct call *call)
{
    /* A collective read has its entry by now. */
    struct request *request = request_find(call_request_at(call, call->request, 0), false);
    if (!request && (request = request_add(call, NULL)))
        request->message = (pmtap_message){0};
    if (request)
        request->brings_bytes = true;
}
