/* Converts one process: hands out its events, and writes the rows that are about all of it. */
#include "export/trace_process.h"

#include "reader/memory.h"

#include <inttypes.h>
#include <pmtap_plugin.h>
#include <stdlib.h>

#define PHASE_BATCH (1u << 16)

struct phase_change {
    uint64_t time, step;
    uint32_t state;
};

void add_flags(struct details *details, uint32_t flags)
{
    if (flags & TIMELINE_CLIPPED_BEGIN)
        details_flag(details, "(clipped begin)");
    if (flags & TIMELINE_CLIPPED_END)
        details_flag(details, "(clipped end)");
    if (flags & TIMELINE_UNFINISHED)
        details_flag(details, "(unfinished)");
}

/* What says that data is missing must not itself be left out for being short. */
static bool is_taken(struct conversion *conversion, const struct row_key *key,
                     const struct event *event, uint64_t duration)
{
    if (key->kind == ROW_NOTES)
        return conversion->budget->is_settled;
    struct baggage baggage = baggage_of(&conversion->details, event->name);
    uint64_t series = map_pair(key->kind, key->id) ^ (uint64_t)conversion->number << 40;
    if (event->type == EVENT_INSTANT || event->category == CATEGORY_LOSS)
        return budget_takes_point(conversion->budget, series, baggage);
    return budget_takes_slice(conversion->budget, duration, baggage, 1);
}

uint32_t row_of(struct conversion *conversion, const struct row_key *key)
{
    uint64_t id = map_pair(key->kind, key->id);
    uint32_t row = rows_find(&conversion->rows, id);
    if (!row) {
        struct text name = key->name(conversion, key);
        row = rows_add(&conversion->rows, id, name, key->kind == ROW_BACKEND ? key->id : 0);
        text_free(name);
    }
    return row;
}

void name_loss(struct conversion *conversion, char name[LOSS_NAME_SIZE], const char *what,
               uint64_t count, struct interval part)
{
    uint32_t flags = 0;
    clip(conversion, &part, &flags);
    snprintf(name, LOSS_NAME_SIZE, "%s: %" PRIu64 "%s", what, count,
             flags ? " (in more than the selection)" : "");
    if (flags)
        details_flag(&conversion->details, "(count exceeds selection)");
}

static void offer_flagged(struct conversion *conversion, const struct row_key *key,
                          struct event event, struct interval part, uint32_t flags)
{
    if (!clip(conversion, &part, &flags))
        return;
    add_flags(&conversion->details, flags);
    if (!is_taken(conversion, key, &event, part.end - part.begin))
        return;
    event.time = part.begin;
    event.details = details_encoded(&conversion->details);
    rows_put(&conversion->rows, row_of(conversion, key), &event, part.end);
}

void offer_to_row(struct conversion *conversion, const struct row_key *key, struct event event,
                  struct interval part)
{
    offer_flagged(conversion, key, event, part, 0);
}

static struct text fixed_name(const struct conversion *conversion, const struct row_key *key)
{
    (void)conversion;
    return text_copy(text_of(key->subject));
}

static const struct row_key notes_row = {fixed_name, ROW_NOTES, 0, "pmtap"},
                            spans_row = {fixed_name, ROW_SPANS, 0, "spans"},
                            steps_row = {fixed_name, ROW_STEPS, 0, "steps"},
                            phases_row = {fixed_name, ROW_PHASES, 0, "schedule"};

static struct event slice_named(enum category category, const char *name)
{
    return (struct event){.type = EVENT_BEGIN, .category = category, .name = text_of(name)};
}

static int by_time(const void *a, const void *b)
{
    const struct phase_change *left = a, *right = b;
    return ORDER(left->time, right->time);
}

/* Any thread may change the phase, so changes are out of order. Leaves the last one waiting. */
static void write_phases(struct conversion *conversion)
{
    struct phase_change *changes = conversion->phases;
    array_sort(changes, conversion->phase_count, sizeof *changes, by_time);
    for (size_t i = 0; i + 1 < conversion->phase_count; i++) {
        uint32_t state = changes[i].state;
        const char *name = state == PMTAP_PHASE_ACTIVE   ? "active"
                           : state == PMTAP_PHASE_WARMUP ? "warm-up"
                                                         : "idle";
        details_unsigned(details_clear(&conversion->details), text_of("step"), changes[i].step);
        offer_to_row(conversion, &phases_row, slice_named(CATEGORY_PHASE, name),
                     (struct interval){changes[i].time, changes[i + 1].time});
    }
    changes[0] = changes[conversion->phase_count - 1];
    conversion->phase_count = 1;
}

static void add_phase(struct conversion *conversion, struct phase_change change)
{
    *APPEND(conversion->phases, conversion->phase_count) = change;
    if (conversion->phase_count == PHASE_BATCH)
        write_phases(conversion);
}

static void finish_phases(struct conversion *conversion, uint64_t end)
{
    if (conversion->phase_count) {
        *APPEND(conversion->phases, conversion->phase_count) = (struct phase_change){.time = end};
        write_phases(conversion);
    }
    free(conversion->phases);
}

static void convert_interval(struct conversion *conversion, const struct timeline_thread *thread,
                             const struct timeline_event *event)
{
    char name[LOSS_NAME_SIZE];
    struct interval part = {time_of(conversion, event->begin_ns),
                            time_of(conversion, event->end_ns)};
    struct row_key row = thread_row(conversion, thread);
    struct event first = slice_named(CATEGORY_LOSS, "missing from the file");
    struct details *details = details_clear(&conversion->details);
    if (event->kind == TIMELINE_SPAN) {
        row = spans_row;
        first =
            (struct event){.type = EVENT_BEGIN, .category = CATEGORY_SPAN, .name_id = event->name};
    } else if (event->kind == TIMELINE_STEP) {
        row = steps_row;
        snprintf(name, sizeof name, "step %" PRIu64, event->number);
        first = slice_named(CATEGORY_STEP, name);
    } else if (event->kind == TIMELINE_STALL) {
        first = slice_named(CATEGORY_STALL, "waiting for buffer space");
    } else if (event->kind == TIMELINE_LOSS) {
        name_loss(conversion, name, "dropped regions", event->number, part);
        first = slice_named(CATEGORY_LOSS, name);
        details_unsigned(details, text_of("regions"), event->number);
    }
    offer_flagged(conversion, &row, first, part, event->flags);
}

static void convert_event(void *self, struct timeline_thread *thread,
                          const struct timeline_event *event)
{
    struct conversion *conversion = self;
    switch (event->kind) {
    case TIMELINE_TAG_INT:
    case TIMELINE_TAG_TEXT:
        convert_tag(conversion, thread, event);
        break;
    case TIMELINE_MARK:
        convert_mark(conversion, thread, event);
        break;
    case TIMELINE_GAUGE:
        convert_gauge(conversion, event);
        break;
    case TIMELINE_PHASE:
        add_phase(conversion, (struct phase_change){time_of(conversion, event->end_ns),
                                                    event->number, event->state});
        break;
    case TIMELINE_BACKEND:
        convert_record(conversion, thread, event);
        break;
    case TIMELINE_MESSAGE:
        break;
    default:
        convert_interval(conversion, thread, event);
    }
}

static void note(struct conversion *conversion, uint64_t time, const char *text)
{
    struct event event = {.type = EVENT_INSTANT, .category = CATEGORY_NOTE, .name = text_of(text)};
    offer_to_row(conversion, &notes_row, event, (struct interval){time, time});
}

static void note_start(struct conversion *conversion)
{
    const struct recording *recording = conversion->recording;
    struct details *details = details_clear(&conversion->details);
    details_text(details, text_of("host"), recording->host);
    details_unsigned(details, text_of("pid"), recording->process.pid);
    if (recording->rank != NO_RANK)
        details_signed(details, text_of("rank"), recording->rank);
    struct text words = text_copy(recording->command);
    while (words.length && !words.bytes[words.length - 1])
        words.length--;
    for (char *zero; (zero = memchr(words.bytes, '\0', words.length));)
        *zero = ' ';
    details_text(details, text_of("command"), words);
    text_free(words);
    note(conversion, time_of(conversion, recording->process.start.ns), "start");
}

/* Losses that no thread's timeline can place. They go at the last time that is in view. */
static void note_losses(struct conversion *conversion, struct interval life)
{
    static const struct {
        enum pmtap_loss kind;
        const char *what;
    } unplaced[] = {
        {PMTAP_LOSS_BUFFER_RECORDS, "records dropped by a full buffer"},
        {PMTAP_LOSS_OUTPUT_REGIONS, "regions that could not be written"},
        {PMTAP_LOSS_OUTPUT_RECORDS, "records that could not be written"},
        {PMTAP_LOSS_FOLDED_REGIONS, "regions hidden inside (other)"},
        {PMTAP_LOSS_FOLDED_TAGS, "tags of calls folded into (other)"},
        {PMTAP_LOSS_SHORT_REGIONS, "regions below timeline_min_duration"},
        {PMTAP_LOSS_THREADS, "threads that were not recorded"},
    };
    uint32_t flags = 0;
    struct interval shown = life;
    if (!clip(conversion, &shown, &flags))
        return;
    for (size_t i = 0; i < COUNT_OF(unplaced); i++) {
        uint64_t count = conversion->profile->losses[unplaced[i].kind];
        if (!count)
            continue;
        char name[LOSS_NAME_SIZE];
        details_clear(&conversion->details);
        name_loss(conversion, name, unplaced[i].what, count, life);
        note(conversion, shown.end - (shown.end == conversion->window.end), name);
    }
}

static void note_end(struct conversion *conversion, uint64_t end)
{
    static const char *const endings[ENDED_KINDS] = {
        [ENDED_CLEAN] = "end",
        [ENDED_RECOVERED] = "end: recovered from a process that did not finish",
        [ENDED_TRUNCATED] = "end: the recording is incomplete",
        [ENDED_RUNNING] = "still running",
    };
    const uint64_t *losses = conversion->profile->losses;
    struct interval tail = {time_of(conversion, conversion->outcome.last_ns), end};
    details_clear(&conversion->details);
    if (losses[PMTAP_LOSS_OUTPUT_REGIONS] || losses[PMTAP_LOSS_OUTPUT_RECORDS])
        offer_to_row(conversion, &notes_row, slice_named(CATEGORY_LOSS, "not written"), tail);
    note_losses(conversion, (struct interval){conversion->place.start, end});
    details_clear(&conversion->details);
    note(conversion, end, endings[conversion->recording->ended]);
}

void convert_process(struct conversion *conversion)
{
    conversion->profile = conversion->input->profile;
    conversion->rows = (struct rows){
        .writer = conversion->writer,
        .parent = conversion->track,
        .may_leave_out = conversion->budget->limit != 0,
    };
    if (conversion->link_limit)
        links_load(conversion);
    note_start(conversion);
    struct timeline_visitor visitor = {
        .self = conversion,
        .thread_begin = thread_begins,
        .thread_end = thread_ends,
        .end = region_ends,
        .event = convert_event,
        .stop = &conversion->writer->has_failed,
    };
    conversion->outcome = timeline_decode(conversion->input, &visitor);
    uint64_t end = time_of(conversion, conversion->outcome.end_ns);
    finish_phases(conversion, end);
    counters_finish(conversion);
    note_end(conversion, end);
    rows_finish(&conversion->rows);
    links_free(&conversion->links);
    map_free(&conversion->slot_tracks);
    free(conversion->details.fields.data);
}
