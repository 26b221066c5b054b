#include "export/otf2/communicators.h"

#include <stdlib.h>

#define WORLD_CHANNEL 1 /* as the mpi hook numbers it */
#define UNKNOWN_PLACE UINT32_MAX

struct communicator_member {
    uint32_t process, place;
};

uint32_t process_in_tree(const struct communicators *all, const struct traffic_run *run,
                         uint32_t position)
{
    return all->tree->processes[run->run.recordings[position] - all->tree->catalog->recordings] - 1;
}

uint32_t communicator_of(const struct communicators *all, const struct traffic_run *run,
                         uint64_t channel)
{
    return map_get(&all->by_channel[run - all->traffic->runs], channel) - 1;
}

uint32_t communicator_rank(const struct communicators *all, uint32_t communicator, uint32_t process)
{
    return map_get(&all->ranks, map_pair(communicator, process)) - 1;
}

struct search {
    struct communicators *all;
    const struct traffic_run *run;
};

static uint32_t add_channel(const struct search *search, uint64_t channel)
{
    struct communicators *all = search->all;
    struct map *known = &all->by_channel[search->run - all->traffic->runs];
    if (!map_get(known, channel)) {
        APPEND(all->items, all->count)->is_world = channel == WORLD_CHANNEL;
        map_set(known, channel, (uint32_t)all->count);
    }
    return map_get(known, channel) - 1;
}

static void add_member(const struct search *search, uint32_t number, uint32_t position,
                       uint32_t place)
{
    struct communicators *all = search->all;
    struct communicator *communicator = &all->items[number];
    uint32_t process = process_in_tree(all, search->run, position);
    if (process == NOT_IN_TRACE)
        return;
    uint32_t known = map_get(&all->ranks, map_pair(number, process));
    if (!known) {
        *APPEND(communicator->members, communicator->count) =
            (struct communicator_member){process, place};
        map_set(&all->ranks, map_pair(number, process), (uint32_t)communicator->count);
    } else if (place != UNKNOWN_PLACE) {
        communicator->members[known - 1].place = place;
    }
}

static void see_match(void *self, struct match match)
{
    uint32_t number = add_channel(self, match.ends->channel);
    for (const struct message_end *end = match.ends; end < match.ends + match.count; end++)
        add_member(self, number, end->process,
                   end->kind > PMTAP_MESSAGE_RECEIVE ? (uint32_t)end->tag : UNKNOWN_PLACE);
}

static void search_run(struct search *search)
{
    uint32_t world = add_channel(search, WORLD_CHANNEL);
    for (uint32_t i = 0; i < search->run->run.count; i++) {
        const struct recording *recording = search->run->run.recordings[i];
        if (recording->rank != NO_RANK && !recording->is_helper)
            add_member(search, world, i, (uint32_t)recording->rank);
    }
    if (search->all->items[world].count)
        communicator_use(search->all, world);
    messages_visit(&search->run->messages, see_match, search);
}

static int by_place(const void *a, const void *b)
{
    const struct communicator_member *left = a, *right = b;
    return left->place != right->place ? ORDER(left->place, right->place)
                                       : ORDER(left->process, right->process);
}

void communicators_find(struct communicators *all)
{
    const struct traffic *traffic = all->traffic;
    all->by_channel = allocate(traffic->run_count, sizeof *all->by_channel);
    for (size_t i = 0; i < traffic->run_count; i++)
        if (traffic->runs[i].messages.has_calls)
            search_run(&(struct search){all, &traffic->runs[i]});
    for (uint32_t number = 0; number < all->count; number++) {
        struct communicator *communicator = &all->items[number];
        array_sort(communicator->members, communicator->count, sizeof *communicator->members,
                   by_place);
        for (uint32_t rank = 0; rank < communicator->count; rank++)
            map_set(&all->ranks, map_pair(number, communicator->members[rank].process), rank + 1);
    }
}

OTF2_CommRef communicator_use(struct communicators *all, uint32_t communicator)
{
    if (!all->items[communicator].reference) {
        *APPEND(all->used, all->used_count) = communicator;
        all->items[communicator].reference = (uint32_t)all->used_count;
    }
    return all->items[communicator].reference - 1;
}

/* Group 0 lists the main threads of all members, and the other groups index it. Returns each
 * process's index. */
static uint64_t *define_locations(const struct communicators *all)
{
    struct definitions *definitions = all->tree->definitions;
    uint64_t *indices = allocate(all->tree->process_count, sizeof *indices);
    uint64_t *threads = allocate(all->tree->process_count, sizeof *threads);
    for (size_t i = 0; i < all->count; i++)
        for (size_t rank = 0; rank < all->items[i].count; rank++)
            indices[all->items[i].members[rank].process] = 1;
    uint32_t count = 0;
    for (size_t process = 0; process < all->tree->process_count; process++) {
        if (indices[process]) {
            indices[process] = count;
            threads[count++] = process;
        }
    }
    define_paradigm(definitions, OTF2_PARADIGM_MPI);
    OTF2_DO(GlobalDefWriter_WriteGroup, definitions->writer, 0,
            define_string(definitions, text_of("")), OTF2_GROUP_TYPE_COMM_LOCATIONS,
            OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count, threads);
    free(threads);
    return indices;
}

static void define_communicator(const struct communicators *all, OTF2_CommRef reference,
                                const uint64_t *indices, struct names *groups)
{
    struct definitions *definitions = all->tree->definitions;
    const struct communicator *communicator = &all->items[all->used[reference]];
    uint64_t *members = allocate(communicator->count, sizeof *members);
    for (size_t rank = 0; rank < communicator->count; rank++)
        members[rank] = indices[communicator->members[rank].process];
    size_t known = groups->count;
    OTF2_GroupRef group =
        names_add(groups, (struct text){(char *)members, communicator->count * sizeof *members});
    if (group > known)
        OTF2_DO(GlobalDefWriter_WriteGroup, definitions->writer, group,
                define_string(definitions, text_of("")), OTF2_GROUP_TYPE_COMM_GROUP,
                OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)communicator->count, members);
    free(members);
    char name[32];
    snprintf(name, sizeof name, "communicator %u", reference);
    OTF2_DO(GlobalDefWriter_WriteComm, definitions->writer, reference,
            define_string(definitions, text_of(communicator->is_world ? "MPI_COMM_WORLD" : name)),
            group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

void communicators_define(struct communicators *all)
{
    uint64_t *indices = all->used_count ? define_locations(all) : NULL;
    struct names groups = {0};
    for (OTF2_CommRef reference = 0; reference < all->used_count; reference++)
        define_communicator(all, reference, indices, &groups);
    names_free(&groups);
    free(indices);
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].members);
    for (size_t i = 0; i < all->traffic->run_count; i++)
        map_free(&all->by_channel[i]);
    map_free(&all->ranks);
    free(all->by_channel);
    free(all->items);
    free(all->used);
}
