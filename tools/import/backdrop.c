#include "import/backdrop.h"

#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>

/* 64 MB. Later kernels stay outside regions. */
enum { CHANGE_LIMIT = 1 << 22 };

struct reading_of_backdrop {
    struct backdrop backdrop;
    struct stretch stretch;
    uint32_t slot;
};

/* The main thread; if that has no regions, the thread with the longest. */
static uint32_t slot_to_follow(const struct profile *profile)
{
    const struct profile_region *longest = NULL;
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct profile_region *region = &profile->regions[i];
        const struct profile_thread *thread = profile_thread(profile, region->slot);
        if (thread && thread->tid == profile->process.pid)
            return region->slot;
        if (!longest || region->ticks > longest->ticks)
            longest = region;
    }
    return longest ? longest->slot : 0;
}

static void change(struct reading_of_backdrop *reading, const struct timeline_thread *thread,
                   uint32_t depth, uint64_t ns)
{
    struct backdrop *backdrop = &reading->backdrop;
    if (thread->slot != reading->slot || ns > reading->stretch.end ||
        backdrop->change_count == CHANGE_LIMIT)
        return;
    bool is_known = depth && backdrop->change_count < CHANGE_LIMIT - 1;
    struct region_change next = {ns, is_known ? thread->stack[depth - 1].node : 0};
    if (backdrop->change_count && ns <= reading->stretch.begin)
        backdrop->changes[backdrop->change_count - 1] = next;
    else
        *APPEND(backdrop->changes, backdrop->change_count) = next;
}

static void on_begin(void *self, struct timeline_thread *thread)
{
    change(self, thread, thread->depth, thread->stack[thread->depth - 1].begin_ns);
}

static void on_end(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    change(self, thread, thread->depth - 1, end_ns);
}

static void on_event(void *self, struct timeline_thread *thread, const struct timeline_event *event)
{
    (void)thread;
    struct backdrop *backdrop = &((struct reading_of_backdrop *)self)->backdrop;
    if (event->kind == TIMELINE_PHASE && event->state != PMTAP_PHASE_ACTIVE)
        *APPEND(backdrop->window_ends, backdrop->window_end_count) = event->end_ns;
}

struct backdrop backdrop_read(const struct recording *recording, const struct profile *profile,
                              struct stretch stretch)
{
    struct reading_of_backdrop reading = {.stretch = stretch, .slot = slot_to_follow(profile)};
    struct timeline_input input = recording_open_timeline(recording, profile);
    timeline_decode(&input, &(struct timeline_visitor){&reading, .begin = on_begin, .end = on_end,
                                                       .event = on_event});
    recording_close_timeline(&input);
    sort_numbers(reading.backdrop.window_ends, reading.backdrop.window_end_count);
    return reading.backdrop;
}

void backdrop_free(struct backdrop *backdrop)
{
    free(backdrop->changes);
    free(backdrop->window_ends);
}

uint32_t backdrop_region_at(const struct backdrop *backdrop, uint64_t ns)
{
    size_t next = 0; /* the first change after `ns` */
    for (size_t end = backdrop->change_count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (backdrop->changes[middle].ns <= ns)
            next = middle + 1;
        else
            end = middle;
    }
    return next ? backdrop->changes[next - 1].node : 0;
}

struct stretch backdrop_window_at(const struct backdrop *backdrop, uint64_t ns)
{
    struct stretch window = {0, UINT64_MAX};
    for (size_t i = 0; i < backdrop->window_end_count && window.end == UINT64_MAX; i++)
        *(backdrop->window_ends[i] <= ns ? &window.begin : &window.end) = backdrop->window_ends[i];
    return window;
}
