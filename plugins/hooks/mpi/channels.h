/* The communicators, files and windows that exist, and the numbering of their messages. */
#ifndef PMTAP_MPI_CHANNELS_H
#define PMTAP_MPI_CHANNELS_H

#include "call.h"

struct shape {
    int rank, size; /* of the local group */
    int peers;      /* the size of the group that ranks in arguments refer to */
    bool is_inter;
};

struct channel {
    uintptr_t handle;
    struct channel *next;
    uint64_t id; /* the same in all members */
    uint64_t collectives;
    struct shape shape;
    int place;       /* among the members of both groups */
    MPI_Group peers; /* null if they are numbered as in the world, or never named */
    struct envelope *envelopes;
    uint32_t users; /* the program's handle, requests, and a call that frees it */
    bool is_listed;
    bool is_full;           /* an envelope found no room, and must not start at 1 later */
    bool has_lost_wildcard; /* nobody knows which message it took */
};

/* For a handle that is not listed. Null if the table is full. */
struct channel *channel_add(uintptr_t handle, uint64_t id);

/* Null if it is unknown; channel_use counts that. */
struct channel *channel_find(uintptr_t handle);
struct channel *channel_use(uintptr_t handle);

void channel_unlist(struct channel *channel);
void channel_release(struct channel *channel);

/* Between these, MPI's groups may be used. */
void channels_start(void);
void channels_end(void);

/* Ranks in the world, or MPI_UNDEFINED. */
void channel_translate(MPI_Group group, int count, const int *ranks, int *in_world);
int channel_world_rank(struct channel *channel, int peer);

/* Fills in channel, peer, tag and the next sequence number, for a message that has its kind. */
void channel_number(struct channel *channel, int peer, int tag, pmtap_message *message);

/* For a message that may or may not have passed: those that might be taken for it get no number. */
void channel_lose_count(struct channel *channel, uint64_t kind, int peer, int tag);

/* How often `key` has been given, this time included; 0 if there is no room to count. */
uint64_t channel_count(struct channel *channel, uint64_t key);

#endif
