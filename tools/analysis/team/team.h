/* The processes among which a report's work is divided. Within a task (see orders.h), all make
 * the calls that are marked "together" in the same order. The plain command is a team of one. */
#ifndef PMTAP_ANALYSIS_TEAM_H
#define PMTAP_ANALYSIS_TEAM_H

#include "reader/catalog.h"

/* The member that writes the output. */
#define LEADER 0u

uint32_t team_place(void); /* from 0 */
uint32_t team_size(void);

static inline bool team_leads(void)
{
    return team_place() == LEADER;
}

/* The member that opens run->recordings[index]. A rank and its helpers have the same one. */
uint32_t team_reader(const struct run *run, size_t index);

static inline bool team_reads(const struct run *run, size_t index)
{
    return team_reader(run, index) == team_place();
}

/* Bytes on their way to a member. All members are one program on one kind of machine, so a struct
 * without pointers travels as it is. Starts zeroed. */
struct parcel {
    uint8_t *bytes; /* from malloc, so a parcel of like items is an array of them */
    size_t length, capacity;
    size_t taken;
};

void parcel_put(struct parcel *parcel, const void *bytes, size_t length);
void parcel_put_text(struct parcel *parcel, struct text text);

/* Takes what was put, in order. Returns false, and zeroes `bytes`, at the parcel's end. */
bool parcel_take(struct parcel *parcel, void *bytes, size_t length);

/* Points into the parcel, and is terminated. */
struct text parcel_take_text(struct parcel *parcel);
void parcel_free(struct parcel *parcel);

/* An empty parcel for each member, by place. */
struct parcel *parcels_new(void);
void parcels_free(struct parcel *parcels);

/* Together. Replaces the parcel for each member by the one from that member. What a member has for
 * itself is not copied. */
void team_exchange(struct parcel *parcels);

/* Together. Takes over `mine`, and returns the parcels of all: to the leader only, where the others
 * get empty ones, or to everyone. */
struct parcel *team_gather(struct parcel *mine);
struct parcel *team_share(struct parcel *mine);

/* Together. Fills the empty parcel of each other member with a copy of the leader's. */
void team_announce(struct parcel *parcel);

/* Together. Whether it holds for some member. */
bool team_any(bool holds);

/* Between two members, in order. Sending takes over the parcel, and may wait for its receiver. */
void team_send(uint32_t to, struct parcel *parcel);
struct parcel team_receive(uint32_t from);

/* How a team of several moves its parcels. None of these returns after a failure. */
struct team_transport {
    uint32_t place, size;
    void (*exchange)(struct parcel *parcels);
    void (*announce)(struct parcel *parcel);
    void (*send)(uint32_t to, const struct parcel *parcel);
    struct parcel (*receive)(uint32_t from);
};

void team_join(const struct team_transport *transport);

#endif
