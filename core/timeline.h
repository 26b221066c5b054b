/* What a thread puts on the timeline. A begin claims the room for its end, so every slice ends.
 * Other threads never write for this one: it catches up with the schedule's windows by itself. */
#ifndef PMTAP_TIMELINE_H
#define PMTAP_TIMELINE_H

#include "recorder.h"

/* For a thread that takes a slot, and for one that leaves it. */
void pmtap_timeline_join(struct pmtap_thread *thread);
void pmtap_timeline_part(struct pmtap_thread *thread);

/* Makes room for a region that is about to begin, and says how it will show. */
enum pmtap_showing pmtap_timeline_admit(struct pmtap_thread *thread);

/* Lets readers match the innermost region to a token, after calls that the timeline lacks. */
void pmtap_timeline_number_call(struct pmtap_thread *thread, const struct pmtap_node *node,
                                uint64_t ticks);

void pmtap_timeline_count_drop(struct pmtap_thread *thread, uint64_t ticks);

/* Puts the open regions that were deferred on the timeline. */
void pmtap_timeline_reveal(struct pmtap_thread *thread);

/* Writes an event whose payload is `fields` up to `end`, then `text`. False, with the loss counted,
 * if there is no room. Whether a window is open is for the caller to consider. */
struct pmtap_payload {
    const uint8_t *fields, *end;
    const char *text;
    size_t text_length;
};
bool pmtap_timeline_event(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                          const struct pmtap_payload *payload);

/* The same for a payload of two numbers. */
void pmtap_timeline_pair(struct pmtap_thread *thread, enum pmtap_event event, uint64_t ticks,
                         uint64_t first, uint64_t second);

void pmtap_timeline_pass_edges(struct pmtap_thread *thread);
void pmtap_timeline_write_notes(struct pmtap_thread *thread);

static inline void pmtap_timeline_keep_up(struct pmtap_thread *thread)
{
    if (pmtap_unlikely(thread->window_edges !=
                       pmtap_load(&pmtap_recorder.arena.header->window_edges)))
        pmtap_timeline_pass_edges(thread);
}

/* Marks the drops and stalls so far, if there is room to spare. */
static inline void pmtap_timeline_note(struct pmtap_thread *thread)
{
    if (pmtap_unlikely(thread->unnoted_drops | thread->unnoted_stall))
        pmtap_timeline_write_notes(thread);
}

#endif
