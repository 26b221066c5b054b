#include "channels.h"

#include "shortfall.h"

enum { CHANNEL_BITS = 10, ENVELOPE_BITS = 15 };
enum { NO_TAG = -1 }; /* of the envelope that only remembers a peer's rank in the world */
#define LOST_COUNT UINT64_MAX

struct envelope {
    struct envelope *next, *next_of_channel;
    const struct channel *channel;
    uint64_t key; /* peer and tag */
    uint64_t sent, received;
    int world_rank;
};

static struct channel channels[PMTAP_MPI_CHANNELS], *channel_buckets[1 << CHANNEL_BITS];
static struct channel *free_channels;
static struct envelope envelopes[PMTAP_MPI_ENVELOPES], *envelope_buckets[1 << ENVELOPE_BITS];
static struct envelope *free_envelopes;
static size_t channels_used, envelopes_used;
static MPI_Group world_group;

struct channel *channel_find(uintptr_t handle)
{
    struct channel *channel = channel_buckets[bucket_of(handle, CHANNEL_BITS)];
    while (channel && channel->handle != handle)
        channel = channel->next;
    return channel;
}

struct channel *channel_use(uintptr_t handle)
{
    struct channel *channel = channel_find(handle);
    if (!channel)
        shortfall_count(UNKNOWN_CHANNEL);
    return channel;
}

struct channel *channel_add(uintptr_t handle, uint64_t id)
{
    struct channel *channel = free_channels;
    if (channel) {
        free_channels = channel->next;
    } else if (channels_used < PMTAP_MPI_CHANNELS) {
        channel = &channels[channels_used++];
    } else {
        shortfall_count(SHORT_OF_CHANNELS);
        return NULL;
    }
    struct channel **bucket = &channel_buckets[bucket_of(handle, CHANNEL_BITS)];
    *channel = (struct channel){.handle = handle,
                                .next = *bucket,
                                .id = id,
                                .peers = MPI_GROUP_NULL,
                                .users = 1,
                                .is_listed = true};
    return *bucket = channel;
}

void channel_unlist(struct channel *channel)
{
    if (!channel->is_listed)
        return;
    struct channel **link = &channel_buckets[bucket_of(channel->handle, CHANNEL_BITS)];
    while (*link != channel)
        link = &(*link)->next;
    *link = channel->next;
    channel->is_listed = false;
    channel_release(channel);
}

static struct envelope **bucket_for(const struct channel *channel, uint64_t key)
{
    return &envelope_buckets[bucket_of(key ^ key >> 15 ^ channel->id, ENVELOPE_BITS)];
}

void channel_release(struct channel *channel)
{
    if (--channel->users)
        return;
    for (struct envelope *envelope = channel->envelopes; envelope;
         envelope = envelope->next_of_channel) {
        struct envelope **link = bucket_for(channel, envelope->key);
        while (*link != envelope)
            link = &(*link)->next;
        *link = envelope->next;
        envelope->next = free_envelopes;
        free_envelopes = envelope;
    }
    if (channel->peers != MPI_GROUP_NULL)
        PMPI_Group_free(&channel->peers);
    channel->next = free_channels;
    free_channels = channel;
}

void channels_start(void)
{
    PMPI_Comm_group(MPI_COMM_WORLD, &world_group);
}

void channels_end(void)
{
    for (size_t i = 0; i < channels_used; i++)
        if (channels[i].peers != MPI_GROUP_NULL)
            PMPI_Group_free(&channels[i].peers);
    PMPI_Group_free(&world_group);
}

void channel_translate(MPI_Group group, int count, const int *ranks, int *in_world)
{
    PMPI_Group_translate_ranks(group, count, ranks, world_group, in_world);
}

static uint64_t key_of(int peer, int tag)
{
    return (uint64_t)peer << 32 | (uint32_t)tag;
}

static struct envelope *find_envelope(const struct channel *channel, uint64_t key)
{
    struct envelope *envelope = *bucket_for(channel, key);
    while (envelope && (envelope->key != key || envelope->channel != channel))
        envelope = envelope->next;
    return envelope;
}

static struct envelope *add_envelope(struct channel *channel, uint64_t key, int world_rank)
{
    channel->is_full |= !free_envelopes && envelopes_used == PMTAP_MPI_ENVELOPES;
    if (channel->is_full)
        return NULL;
    struct envelope *envelope = free_envelopes ? free_envelopes : &envelopes[envelopes_used++];
    struct envelope **bucket = bucket_for(channel, key);
    free_envelopes = envelope->next;
    *envelope = (struct envelope){.next = *bucket,
                                  .next_of_channel = channel->envelopes,
                                  .channel = channel,
                                  .key = key,
                                  .world_rank = world_rank};
    return *bucket = channel->envelopes = envelope;
}

/* MPI may search the whole world for the answer, so it is asked once. */
int channel_world_rank(struct channel *channel, int peer)
{
    if (channel->peers == MPI_GROUP_NULL)
        return peer;
    const struct envelope *known = find_envelope(channel, key_of(peer, NO_TAG));
    if (known)
        return known->world_rank;
    int world_rank;
    channel_translate(channel->peers, 1, &peer, &world_rank);
    add_envelope(channel, key_of(peer, NO_TAG), world_rank);
    return world_rank;
}

static struct envelope *envelope_for(struct channel *channel, int peer, int tag)
{
    struct envelope *envelope = find_envelope(channel, key_of(peer, tag));
    return envelope ? envelope
                    : add_envelope(channel, key_of(peer, tag), channel_world_rank(channel, peer));
}

void channel_number(struct channel *channel, int peer, int tag, pmtap_message *message)
{
    struct envelope *envelope = envelope_for(channel, peer, tag);
    message->channel = channel->id;
    message->tag = (uint64_t)tag;
    message->peer = (uint64_t)(envelope ? envelope->world_rank : channel_world_rank(channel, peer));
    message->sequence = 0;
    bool is_send = message->kind == PMTAP_MESSAGE_SEND;
    uint64_t *count = !envelope ? NULL : is_send ? &envelope->sent : &envelope->received;
    if (!count)
        shortfall_count(SHORT_OF_ENVELOPES);
    if (count && *count != LOST_COUNT && (is_send || !channel->has_lost_wildcard))
        message->sequence = ++*count;
    else
        message->flags |= PMTAP_MESSAGE_IS_UNORDERED;
}

void channel_lose_count(struct channel *channel, uint64_t kind, int peer, int tag)
{
    if (peer == MPI_ANY_SOURCE || tag == MPI_ANY_TAG) {
        channel->has_lost_wildcard = true;
        return;
    }
    struct envelope *envelope = envelope_for(channel, peer, tag);
    if (envelope)
        *(kind == PMTAP_MESSAGE_SEND ? &envelope->sent : &envelope->received) = LOST_COUNT;
}

uint64_t channel_count(struct channel *channel, uint64_t key)
{
    key |= UINT64_C(1) << 63; /* which no peer has */
    struct envelope *envelope = find_envelope(channel, key);
    envelope = envelope ? envelope : add_envelope(channel, key, 0);
    return envelope ? ++envelope->sent : 0;
}
