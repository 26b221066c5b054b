/* Each thread's tree of regions and tallies: finding, making and adding to its nodes. */
#ifndef PMTAP_TREE_H
#define PMTAP_TREE_H

#include "recorder.h"

/* Takes private memory for a tree of that many nodes. */
bool pmtap_tree_reserve(uint32_t node_limit);

/* Once the arena is there. */
void pmtap_tree_start(void);

/* Makes the root of a fresh slot. */
void pmtap_tree_plant(struct pmtap_thread *thread);

/* Finds or makes a child, or returns null if the table is full. */
struct pmtap_node *pmtap_tree_child(struct pmtap_thread *thread, struct pmtap_node *up,
                                    enum pmtap_node_kind kind, pmtap_id name, uint32_t detail);

/* A tally of counts or bytes belongs to the open region if it can, and any other to the thread.
 * Null, with the loss counted, if the table is full. */
struct pmtap_node *pmtap_tree_tally(struct pmtap_thread *thread, enum pmtap_node_kind kind,
                                    pmtap_id name, uint32_t track);

/* This thread's tally under the token's region, which may be another thread's. If the table is
 * full, the track's (other), or null; the loss is counted. */
struct pmtap_node *pmtap_tree_activity(struct pmtap_thread *thread, uint64_t token, pmtap_id name,
                                       uint32_t track);

/* `tally` may be null. A value that would make the sum infinite is counted, and left out. */
void pmtap_tally_add(struct pmtap_node *tally, double value, uint64_t begin, uint64_t end);

/* Where a region remembers its tally of bytes: at the two ids that the fast path never asks for. */
static inline struct pmtap_node **pmtap_tree_bytes_cell(const struct pmtap_node *region,
                                                        enum pmtap_node_kind kind)
{
    return &region->links[kind == PMTAP_NODE_BYTES_OUT ? 0 : PMTAP_OTHER_ID];
}

/* As pmtap_tree_tally, and remembers it there. */
struct pmtap_node *pmtap_tree_find_bytes(struct pmtap_thread *thread, enum pmtap_node_kind kind,
                                         pmtap_id library);

/* Closes the books on the thread that leaves the slot. */
void pmtap_tree_retire(struct pmtap_thread *thread);

/* The fast path's way to a region's child. Null if the guess is wrong. */
PMTAP_INLINE struct pmtap_node *pmtap_tree_guess(const struct pmtap_node *up, pmtap_id name)
{
    /* Pairs with the release in link: the guess may be a node of another thread. */
    struct pmtap_node *child = pmtap_acquire(&up->links[name]);
    return pmtap_likely(child->up == up && child->begin_match == name) ? child : NULL;
}

/* Without an instruction for it, each cast would be a dozen. */
double pmtap_to_double(uint64_t number);

static inline uint64_t pmtap_bits_of(double value)
{
    return ((union {
               double value;
               uint64_t bits;
           }){.value = value})
        .bits;
}

/* By its bits: a comparison could trap, and -ffast-math would drop it. */
static inline bool pmtap_is_finite(double value)
{
    return (pmtap_bits_of(value) >> 52 & 0x7ff) != 0x7ff;
}

static inline double pmtap_double_of(uint64_t bits)
{
    return ((union {
               double value;
               uint64_t bits;
           }){.bits = bits})
        .value;
}

#endif
