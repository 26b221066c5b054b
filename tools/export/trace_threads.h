/* A thread's own track, for those who nest slices in its regions. */
#ifndef PMTAP_EXPORT_TRACE_THREADS_H
#define PMTAP_EXPORT_TRACE_THREADS_H

#include "export/trace_process.h"

/* The `data` of a timeline_thread. */
struct thread_state {
    uint64_t track;
    bool shares_track;
    bool was_at_depth_limit; /* where one level more, even an instant, garbles Perfetto's track */
    uint32_t begun;          /* the outermost regions, whose begins are written */
    struct tag *tags;        /* of the open regions, outermost first */
    size_t tag_count, tag_capacity;
    uint64_t latest_end;       /* of a region or a launch call */
    uint64_t clip_noted_at[2]; /* time + 1 of the latest clipped begin, and end */
};

uint64_t track_of(struct conversion *conversion, const struct timeline_thread *thread);

/* Those of the open regions that are not written yet. It may use the conversion's details. */
void write_begins(struct conversion *conversion, const struct timeline_thread *thread);

/* Writes an instant on the thread's track, or beside it where that is too deep. */
void place_instant(struct conversion *conversion, const struct timeline_thread *thread,
                   struct event instant);

/* The slices that keeping one at `own_depth` adds to the budget's rationed class. */
uint32_t slices_added(const struct conversion *conversion, const struct timeline_thread *thread,
                      uint32_t own_depth, uint64_t end);

#endif
