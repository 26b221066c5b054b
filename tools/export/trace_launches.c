/* Converts the calls that launch a device's work: inside their thread's regions, or beside them. */
#include "export/trace_threads.h"

#include <pmtap_plugin.h>

/* A backend's clock and the ticks of regions agree only so well. A launch call is cut by up to
 * this, and an eighth of its duration, to fit between its neighbours. */
#define CLOCK_SLACK_NS 1000

bool is_launch(const struct profile *profile, const struct timeline_record *record)
{
    return record->kind == PMTAP_RECORD_LINK && is_timed(record) && has_name(profile, record);
}

/* Whether the call lies after the thread's latest edge, and before any that is to come. */
static bool fit_launch(const struct conversion *conversion, const struct timeline_thread *thread,
                       struct interval *part, uint64_t emitted)
{
    const struct thread_state *state = thread->data;
    uint64_t earliest = state->latest_end;
    if (thread->depth)
        earliest = larger(earliest, time_of(conversion, thread->stack[thread->depth - 1].begin_ns));
    uint64_t early = capped_difference(earliest, part->begin);
    uint64_t late = capped_difference(part->end, emitted), cut = capped_sum(early, late);
    if (cut > CLOCK_SLACK_NS || cut > (part->end - part->begin) / 8 || state->was_at_depth_limit ||
        thread->depth == PMTAP_DEPTH_LIMIT)
        return false;
    *part = (struct interval){part->begin + early, part->end - late};
    return true;
}

static void offer_launch(struct conversion *conversion, const struct timeline_thread *thread,
                         struct event event, struct interval part, uint64_t emitted)
{
    struct thread_state *state = thread->data;
    if (!fit_launch(conversion, thread, &part, emitted)) {
        struct row_key row = thread_row(conversion, thread);
        row.kind = ROW_LAUNCHES;
        offer_to_row(conversion, &row, event, part);
        return;
    }
    state->latest_end = part.end;
    uint32_t flags = 0;
    if (!clip(conversion, &part, &flags))
        return;
    add_flags(&conversion->details, flags);
    if (!budget_takes_slice(conversion->budget, part.end - part.begin,
                            baggage_of(&conversion->details, event.name),
                            slices_added(conversion, thread, thread->depth + 1, part.end)))
        return;
    /* Writing the begins takes the scratch space. */
    struct text details = state->begun < thread->depth
                              ? text_copy(details_encoded(&conversion->details))
                              : (struct text){0};
    write_begins(conversion, thread);
    event.track = track_of(conversion, thread);
    event.time = part.begin;
    event.details = details.bytes ? details : details_encoded(&conversion->details);
    write_event(conversion->writer, &event);
    write_event(conversion->writer,
                &(struct event){.type = EVENT_END, .track = event.track, .time = part.end});
    text_free(details);
}

void convert_launch(struct conversion *conversion, const struct timeline_thread *thread,
                    const struct timeline_event *event)
{
    const struct timeline_record *record = event->record;
    details_clear(&conversion->details);
    link_launch(conversion, event);
    offer_launch(
        conversion, thread,
        (struct event){.type = EVENT_BEGIN, .category = CATEGORY_LAUNCH, .name_id = record->name},
        (struct interval){time_of(conversion, record->begin_ns),
                          time_of(conversion, record->end_ns)},
        time_of(conversion, event->end_ns));
}
