/* What a process was doing while a capture ran: its regions, and where its windows ended. */
#ifndef PMTAP_IMPORT_BACKDROP_H
#define PMTAP_IMPORT_BACKDROP_H

#include "analysis/time/cover.h"
#include "reader/recording.h"

struct backdrop {
    struct region_change {
        uint64_t ns;
        uint32_t node; /* the main thread's innermost from then on, or 0 */
    } * changes;
    size_t change_count;
    uint64_t *window_ends;
    size_t window_end_count;
};

/* It knows the regions only within `stretch`. */
struct backdrop backdrop_read(const struct recording *recording, const struct profile *profile,
                              struct stretch stretch);
void backdrop_free(struct backdrop *backdrop);

/* 0 if there was none, or the timeline does not say. */
uint32_t backdrop_region_at(const struct backdrop *backdrop, uint64_t ns);

/* From the end of the window before `ns` to the end of the one that it is in. */
struct stretch backdrop_window_at(const struct backdrop *backdrop, uint64_t ns);

#endif
