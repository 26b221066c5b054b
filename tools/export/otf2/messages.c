/* Chooses the ends that are written, and spools their events by process. */
#include "export/otf2/messages.h"

struct spooling {
    struct exchanges *exchanges;
    const struct traffic_run *run;
};

static uint32_t process_of(const struct spooling *spooling, const struct message_end *end)
{
    return process_in_tree(&spooling->exchanges->communicators, spooling->run, end->process);
}

static bool is_shown(const struct spooling *spooling, const struct message_end *end, bool completes)
{
    const struct traffic *traffic = spooling->exchanges->communicators.traffic;
    const struct recording *recording = spooling->run->run.recordings[end->process];
    struct interval window = traffic->processes[recording - traffic->catalog->recordings].window;
    if ((completes ? end->call : end->start_call) == NO_CALL)
        return false;
    uint64_t time = time_in(spooling->run, end->process, completes ? end->end_ns : end->start_ns);
    return time >= window.begin && (time < window.end || (completes && time == window.end));
}

/* A send is of use without its completion. */
static bool is_whole(const struct spooling *spooling, const struct message_end *end)
{
    return is_shown(spooling, end, false) &&
           (end->kind == PMTAP_MESSAGE_SEND || is_shown(spooling, end, true));
}

static void spool_end(const struct spooling *spooling, const struct message_end *end,
                      const struct message_end *peer)
{
    struct exchanges *exchanges = spooling->exchanges;
    uint32_t communicator = communicator_of(&exchanges->communicators, spooling->run, end->channel);
    struct mpi_event events[2];
    memset(events, 0, sizeof events); /* the padding may go to a file */
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        struct mpi_event *event = &events[i];
        event->completes = i;
        event->time = time_in(spooling->run, end->process, i ? end->end_ns : end->start_ns);
        event->call = i ? end->call : end->start_call;
        event->start_call = end->start_call;
        event->request = end->call == end->start_call ? 0 : exchanges->requests + 1;
        event->sequence = end->sequence;
        event->bytes = end->bytes;
        event->communicator = communicator;
        event->tag = (uint32_t)end->tag;
        event->members = end->members;
        event->kind = end->kind;
        event->is_root = end == peer;
        event->peer = peer ? communicator_rank(&exchanges->communicators, communicator,
                                               process_of(spooling, peer))
                           : OTF2_COLLECTIVE_ROOT_NONE;
    }
    exchanges->requests += events->request != 0;
    bool has_start = events->request || end->kind != PMTAP_MESSAGE_RECEIVE;
    bool has_completion =
        (events->request || end->kind != PMTAP_MESSAGE_SEND) && is_shown(spooling, end, true);
    spool_put(&exchanges->spool, process_of(spooling, end), events + !has_start,
              (size_t)(has_start + has_completion) * sizeof *events);
}

/* Where a collective does not record its root, as MPI_Gatherv does not, the root is the one member
 * that has the most bytes. Null if none is. */
static const struct message_end *root_of(const struct spooling *spooling, struct match match)
{
    const struct message_end *end = match.ends, *past = end + match.count, *most = end;
    if (end->kind == PMTAP_MESSAGE_FROM_ROOT || end->kind == PMTAP_MESSAGE_TO_ROOT) {
        for (; end < past; end++)
            if ((uint32_t)spooling->run->run.recordings[end->process]->rank == end->peer)
                return end;
        return NULL;
    }
    bool is_tied = false;
    while (++end < past) {
        if (end->bytes >= most->bytes) {
            is_tied = end->bytes == most->bytes;
            most = end;
        }
    }
    return is_tied || match.count < most->members ? NULL : most;
}

static void spool_match(void *self, struct match match)
{
    const struct spooling *spooling = self;
    const struct communicators *all = &spooling->exchanges->communicators;
    bool is_collective = match.ends->kind > PMTAP_MESSAGE_RECEIVE, is_seen = false;
    size_t whole = 0;
    for (const struct message_end *end = match.ends; end < match.ends + match.count; end++) {
        if (process_of(spooling, end) != NOT_IN_TRACE) {
            whole += is_whole(spooling, end);
            is_seen |= is_shown(spooling, end, false) || is_shown(spooling, end, true);
        }
    }
    uint32_t communicator = communicator_of(all, spooling->run, match.ends->channel);
    if (whole < (is_collective ? all->items[communicator].count : match.count)) {
        spooling->exchanges->left_out += is_seen;
        return;
    }
    const struct message_end *root = is_collective ? root_of(spooling, match) : NULL;
    for (size_t i = 0; i < match.count; i++)
        if (process_of(spooling, &match.ends[i]) != NOT_IN_TRACE)
            spool_end(spooling, &match.ends[i], is_collective ? root : &match.ends[1 - i]);
}

void exchanges_start(struct exchanges *exchanges, struct system_tree *tree,
                     const struct traffic *traffic)
{
    *exchanges = (struct exchanges){.communicators = {.tree = tree, .traffic = traffic}};
    communicators_find(&exchanges->communicators);
    spool_init(&exchanges->spool, tree->process_count);
    for (const struct traffic_run *run = traffic->runs; run < traffic->runs + traffic->run_count;
         run++)
        if (run->messages.has_calls)
            messages_visit(&run->messages, spool_match, &(struct spooling){exchanges, run});
}

void exchanges_define(struct exchanges *exchanges)
{
    communicators_define(&exchanges->communicators);
    spool_free(&exchanges->spool);
}
