/* Puts the spooled events of a process in order, and writes them. */
#include "export/otf2/messages.h"

#include "export/otf2/mpi_calls.h"

#include <stdlib.h>

/* For MPI_Start, and the calls of libraries other than MPI. */
static OTF2_CollectiveOp operation_of_kind(const struct mpi_event *event)
{
    switch (event->kind) {
    case PMTAP_MESSAGE_ALL_TO_ALL:
        return event->bytes ? OTF2_COLLECTIVE_OP_ALLREDUCE : OTF2_COLLECTIVE_OP_BARRIER;
    case PMTAP_MESSAGE_FROM_ROOT:
        return OTF2_COLLECTIVE_OP_BCAST;
    case PMTAP_MESSAGE_TO_ROOT:
        return OTF2_COLLECTIVE_OP_REDUCE;
    case PMTAP_MESSAGE_FROM_EARLIER:
        return OTF2_COLLECTIVE_OP_SCAN;
    default:
        return NO_OPERATION;
    }
}

/* `known` has the operations of paths, + 1. */
static OTF2_CollectiveOp operation_of(const struct mpi_event *event, const struct dictionary *paths,
                                      uint32_t path, struct map *known)
{
    if (!map_get(known, path))
        map_set(known, path, mpi_call_named(path_name(paths, path)).operation + 1u);
    OTF2_CollectiveOp operation = (OTF2_CollectiveOp)(map_get(known, path) - 1);
    return operation != NO_OPERATION ? operation : operation_of_kind(event);
}

static int in_thread_order(const void *a, const void *b)
{
    const struct mpi_event *left = a, *right = b;
    if (left->slot != right->slot)
        return ORDER(left->slot, right->slot);
    if (left->call != right->call)
        return ORDER(left->call, right->call);
    if (left->completes != right->completes)
        return ORDER(left->completes, right->completes);
    return left->sequence != right->sequence ? ORDER(left->sequence, right->sequence)
                                             : ORDER(left->request, right->request);
}

void exchanges_begin_process(struct exchanges *exchanges, const struct recording *recording)
{
    const struct traffic *traffic = exchanges->communicators.traffic;
    const struct traffic_process *process =
        &traffic->processes[recording - traffic->catalog->recordings];
    struct parcel parcel = spool_read(&exchanges->spool, exchanges->communicators.tree->process);
    exchanges->events = (struct mpi_event *)parcel.bytes;
    exchanges->count = parcel.length / sizeof *exchanges->events;
    if (!exchanges->count)
        return;
    const struct messages *messages = &process->run->messages;
    struct trace trace = messages_trace(messages, process->position);
    struct map operations = {0};
    for (struct mpi_event *event = exchanges->events; event < exchanges->events + exchanges->count;
         event++) {
        event->slot = thread_of_call(&trace, event->call)->slot;
        event->call_end = time_in(process->run, process->position, trace.calls[event->call].end_ns);
        if (event->kind > PMTAP_MESSAGE_RECEIVE)
            event->operation = operation_of(event, &messages->paths,
                                            trace.calls[event->start_call].path, &operations);
    }
    map_free(&operations);
    trace_free(&trace);
    array_sort(exchanges->events, exchanges->count, sizeof *exchanges->events, in_thread_order);
    for (size_t i = exchanges->count; i > 0; i--)
        map_set(&exchanges->next, exchanges->events[i - 1].slot, (uint32_t)i);
}

void exchanges_end_process(struct exchanges *exchanges)
{
    free(exchanges->events);
    map_free(&exchanges->next);
    exchanges->events = NULL;
    exchanges->count = 0;
    exchanges->next = (struct map){0};
}

struct part {
    uint32_t root;
    uint64_t sent, received;
};

/* A recording has the larger of a member's two buffers. */
static struct part part_of(const struct mpi_event *event)
{
    uint64_t members = event->members;
    uint64_t all = event->bytes, own = event->is_root ? all / members : all;
    uint64_t at_root = event->is_root ? all : 0;
    switch (event->operation) {
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return (struct part){event->peer, at_root, all - at_root};
    case OTF2_COLLECTIVE_OP_SCATTER:
        return (struct part){event->peer, at_root, own};
    case OTF2_COLLECTIVE_OP_GATHER:
        return (struct part){event->peer, own, at_root};
    case OTF2_COLLECTIVE_OP_GATHERV:
        return (struct part){event->peer, all - at_root, at_root};
    case OTF2_COLLECTIVE_OP_REDUCE:
        return (struct part){event->peer, all, at_root};
    case OTF2_COLLECTIVE_OP_ALLGATHER:
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
        return (struct part){OTF2_COLLECTIVE_ROOT_NONE, all / members, all};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
        return (struct part){OTF2_COLLECTIVE_ROOT_NONE, all, all / members};
    default:
        return (struct part){OTF2_COLLECTIVE_ROOT_NONE, all, all};
    }
}

static void write_collective(const struct mpi_event *event, OTF2_EvtWriter *writer, uint64_t time,
                             OTF2_CommRef on)
{
    struct part part = part_of(event);
    if (!event->completes && event->request)
        OTF2_DO(EvtWriter_NonBlockingCollectiveRequest, writer, NULL, time, event->request);
    else if (!event->completes)
        OTF2_DO(EvtWriter_MpiCollectiveBegin, writer, NULL, time);
    else if (event->request)
        OTF2_DO(EvtWriter_NonBlockingCollectiveComplete, writer, NULL, time, event->operation, on,
                part.root, part.sent, part.received, event->request);
    else
        OTF2_DO(EvtWriter_MpiCollectiveEnd, writer, NULL, time, event->operation, on, part.root,
                part.sent, part.received);
}

static void write_message(const struct mpi_event *event, OTF2_EvtWriter *writer, uint64_t time,
                          OTF2_CommRef on)
{
    bool is_send = event->kind == PMTAP_MESSAGE_SEND;
    if (!event->request)
        otf2_check((is_send ? libotf2.EvtWriter_MpiSend : libotf2.EvtWriter_MpiRecv)(
            writer, NULL, time, event->peer, on, event->tag, event->bytes));
    else if (is_send != event->completes)
        otf2_check((is_send ? libotf2.EvtWriter_MpiIsend : libotf2.EvtWriter_MpiIrecv)(
            writer, NULL, time, event->peer, on, event->tag, event->bytes, event->request));
    else if (is_send)
        OTF2_DO(EvtWriter_MpiIsendComplete, writer, NULL, time, event->request);
    else
        OTF2_DO(EvtWriter_MpiIrecvRequest, writer, NULL, time, event->request);
}

void exchanges_write(struct exchanges *exchanges, struct location *location, uint32_t slot,
                     uint64_t time, bool is_end)
{
    uint32_t first = map_get(&exchanges->next, slot), next = first;
    for (; next && next <= exchanges->count; next++) {
        const struct mpi_event *event = &exchanges->events[next - 1];
        if (event->slot != slot || !(event->time < time || (is_end && event->call_end <= time)))
            break;
        bool is_collective = event->kind > PMTAP_MESSAGE_RECEIVE;
        if (is_collective && event->operation == NO_OPERATION)
            continue;
        (is_collective ? write_collective : write_message)(
            event, location->writer, location_time(location, event->time),
            communicator_use(&exchanges->communicators, event->communicator));
    }
    if (next != first)
        map_set(&exchanges->next, slot, next);
}
