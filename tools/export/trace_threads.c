/* Converts what goes on a thread's own track: regions, their tags, and marks.
 *
 * Whether a region is kept depends on its duration, so its begin is written only once it, or a
 * region inside it, has ended and been kept. Tags and flags go on its end. */
#include "export/trace_threads.h"

#include "reader/memory.h"

#include <inttypes.h>
#include <pmtap.h>
#include <stdlib.h>

/* Past this many in a process, threads that follow each other in a slot share a track. */
#define THREAD_TRACK_LIMIT 1000

/* A slot with more users than this has one row of notes for them all. */
#define THREAD_ROW_LIMIT 100

/* A tag that does not fit within these is shown as an instant. */
#define REGION_TAG_LIMIT 64
#define HELD_TAG_BYTES (16u << 20)

struct tag {
    uint32_t depth, key;
    uint64_t time;
    int64_t integer;
    struct text text; /* no bytes for an integer */
};

void thread_begins(void *self, struct timeline_thread *thread)
{
    (void)self;
    thread->data = allocate(1, sizeof(struct thread_state));
}

void thread_ends(void *self, struct timeline_thread *thread)
{
    write_arrows(self, thread);
    struct thread_state *state = thread->data;
    free(state->tags);
    free(state);
}

static struct text thread_name(const struct timeline_thread *thread)
{
    return thread->name.length ? thread->name : text_of("thread");
}

static struct text slot_name(const struct timeline_thread *thread)
{
    return text_of(string_format("other threads of slot %u", thread->slot));
}

static uint64_t slot_track(struct conversion *conversion, const struct timeline_thread *thread)
{
    uint32_t known = map_get(&conversion->slot_tracks, thread->slot);
    if (known)
        return conversion->track + known;
    struct text name = slot_name(thread);
    uint64_t track =
        write_track(conversion->writer, &(struct track){TRACK_OF_SLICES, conversion->track, name,
                                                        .slot = thread->slot, .has_threads = true});
    text_free(name);
    map_set(&conversion->slot_tracks, thread->slot, (uint32_t)(track - conversion->track));
    return track;
}

static bool has_own_track(const struct conversion *conversion, const struct timeline_thread *thread)
{
    const struct profile_thread *slot = profile_thread(conversion->profile, thread->slot);
    return conversion->thread_tracks < THREAD_TRACK_LIMIT ||
           (slot && slot->tid == thread->tid && slot->users <= 1);
}

uint64_t track_of(struct conversion *conversion, const struct timeline_thread *thread)
{
    struct thread_state *state = thread->data;
    if (state->track)
        return state->track;
    /* Perfetto has no room for other ids, and takes 0 for the kernel's idle thread. */
    state->shares_track =
        !thread->tid || thread->tid > INT32_MAX || !has_own_track(conversion, thread);
    if (state->shares_track)
        return state->track = slot_track(conversion, thread);
    conversion->thread_tracks++;
    return state->track = write_track(
               conversion->writer,
               &(struct track){TRACK_OF_THREAD, conversion->track, thread_name(thread),
                               conversion->pid, thread->slot, thread->tid, .has_threads = true});
}

static struct text name_thread_row(const struct conversion *conversion, const struct row_key *key)
{
    (void)conversion;
    const struct timeline_thread *thread = key->subject;
    bool is_shared = key->id != thread->tid;
    struct text owner = is_shared ? slot_name(thread) : text_copy(thread_name(thread));
    const char *content = key->kind == ROW_LAUNCHES ? "(launches)" : "(notes)";
    char numbered[48];
    snprintf(numbered, sizeof numbered, "%u %s", thread->tid, content);
    struct text name = text_joined(owner, ' ', text_of(is_shared ? content : numbered));
    text_free(owner);
    return name;
}

struct row_key thread_row(const struct conversion *conversion, const struct timeline_thread *thread)
{
    const struct profile_thread *slot = profile_thread(conversion->profile, thread->slot);
    bool is_crowded = slot && slot->users > THREAD_ROW_LIMIT;
    return (struct row_key){name_thread_row, ROW_THREAD, is_crowded ? ~thread->slot : thread->tid,
                            thread};
}

static uint64_t visible_begin(const struct conversion *conversion,
                              const struct timeline_region *region)
{
    return larger(time_of(conversion, region->begin_ns), conversion->window.begin);
}

void write_begins(struct conversion *conversion, const struct timeline_thread *thread)
{
    struct thread_state *state = thread->data;
    for (; state->begun < thread->depth; state->begun++) {
        const struct timeline_region *region = &thread->stack[state->begun];
        uint64_t track = track_of(conversion, thread);
        struct details *details = details_clear(&conversion->details);
        if (state->shares_track && !state->begun)
            details_unsigned(details, text_of("(tid)"), thread->tid);
        if (conversion->links.count)
            link_region_begin(conversion, region->token);
        write_event(conversion->writer, &(struct event){
                                            .type = EVENT_BEGIN,
                                            .category = CATEGORY_REGION,
                                            .track = track,
                                            .time = visible_begin(conversion, region),
                                            .name_id = region->name,
                                            .details = details_encoded(details),
                                        });
    }
}

static bool takes_instant(struct conversion *conversion, uint64_t time, uint64_t series,
                          size_t bytes)
{
    return is_in_window(conversion, time) &&
           budget_takes_point(conversion->budget, series, (struct baggage){0, bytes});
}

void place_instant(struct conversion *conversion, const struct timeline_thread *thread,
                   struct event instant)
{
    const struct thread_state *state = thread->data;
    if (state->was_at_depth_limit || thread->depth == PMTAP_DEPTH_LIMIT) {
        struct row_key row = thread_row(conversion, thread);
        rows_put(&conversion->rows, row_of(conversion, &row), &instant, instant.time);
        return;
    }
    /* Where all regions are kept, an instant at the very time of a begin can go inside it. */
    if (budget_may_take(conversion->budget, 0) && !budget_rations(conversion->budget, 0))
        write_begins(conversion, thread);
    instant.track = track_of(conversion, thread);
    write_event(conversion->writer, &instant);
}

static void write_instant(struct conversion *conversion, const struct timeline_thread *thread,
                          enum category category, uint64_t time, struct text name)
{
    place_instant(
        conversion, thread,
        (struct event){.type = EVENT_INSTANT, .category = category, .time = time, .name = name});
}

void convert_mark(struct conversion *conversion, struct timeline_thread *thread,
                  const struct timeline_event *event)
{
    /* Marks are a series for each text, so that a rare one outlives the thinning. Digits do not
     * count, or numbered marks would be a series each. */
    uint64_t series = CATEGORY_MARK, time = time_of(conversion, event->end_ns);
    for (size_t i = 0; i < event->text.length; i++)
        if (event->text.bytes[i] < '0' || event->text.bytes[i] > '9')
            series = series * 131 + (uint8_t)event->text.bytes[i];
    if (takes_instant(conversion, time, series, event->text.length))
        write_instant(conversion, thread, CATEGORY_MARK, time, event->text);
}

static void show_as_instant(struct conversion *conversion, const struct timeline_thread *thread,
                            const struct tag *tag)
{
    struct text key = profile_string(conversion->profile, tag->key);
    if (!takes_instant(conversion, tag->time, map_pair(CATEGORY_TAG, tag->key),
                       key.length + tag->text.length))
        return;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, tag->integer);
    struct text name = text_joined(key, '=', tag->text.bytes ? tag->text : text_of(digits));
    write_instant(conversion, thread, CATEGORY_TAG, tag->time, name);
    text_free(name);
}

static void release(struct conversion *conversion, const struct tag *tag)
{
    conversion->held_tag_bytes -= sizeof *tag + tag->text.length;
    text_free(tag->text);
}

/* The position of the innermost region's first tag. */
static size_t first_tag(const struct timeline_thread *thread)
{
    const struct thread_state *state = thread->data;
    size_t first = state->tag_count;
    while (first && state->tags[first - 1].depth == thread->depth)
        first--;
    return first;
}

void convert_tag(struct conversion *conversion, struct timeline_thread *thread,
                 const struct timeline_event *event)
{
    struct thread_state *state = thread->data;
    struct tag tag = {
        .depth = thread->depth, .key = event->name, .time = time_of(conversion, event->end_ns)};
    if (event->kind == TIMELINE_TAG_TEXT)
        tag.text = event->text;
    else
        tag.integer = event->integer;

    size_t first = first_tag(thread), at = first;
    while (at < state->tag_count && state->tags[at].key != tag.key)
        at++;
    if (at < state->tag_count) {
        show_as_instant(conversion, thread, &state->tags[at]);
        release(conversion, &state->tags[at]);
        state->tags[at] = state->tags[--state->tag_count];
    }
    size_t bytes = sizeof tag + tag.text.length;
    if (!thread->depth || state->tag_count - first == REGION_TAG_LIMIT ||
        conversion->held_tag_bytes + bytes > HELD_TAG_BYTES) {
        show_as_instant(conversion, thread, &tag);
        return;
    }
    conversion->held_tag_bytes += bytes;
    if (tag.text.bytes)
        tag.text = text_copy(tag.text);
    if (state->tag_count == state->tag_capacity) {
        state->tag_capacity = 2 * state->tag_capacity + 4;
        state->tags = reallocate(state->tags, state->tag_capacity, sizeof tag);
    }
    state->tags[state->tag_count++] = tag;
}

uint32_t slices_added(const struct conversion *conversion, const struct timeline_thread *thread,
                      uint32_t own_depth, uint64_t end)
{
    const struct thread_state *state = thread->data;
    uint32_t count = state->begun < own_depth;
    for (uint32_t depth = own_depth - 1; depth > state->begun; depth--, count++)
        if (!budget_rations(conversion->budget,
                            end - visible_begin(conversion, &thread->stack[depth - 1])))
            break;
    return count;
}

/* One note serves all the regions that an edge of a window cuts. */
static void note_clip(struct conversion *conversion, const struct timeline_thread *thread,
                      bool is_end, uint64_t time)
{
    uint64_t *noted_at = &((struct thread_state *)thread->data)->clip_noted_at[is_end];
    if (*noted_at == time + 1)
        return;
    *noted_at = time + 1;
    if (budget_takes_point(conversion->budget, map_pair(CATEGORY_NOTE, is_end),
                           (struct baggage){0}))
        write_instant(conversion, thread, CATEGORY_NOTE, time,
                      text_of(is_end ? "clipped end" : "clipped begin"));
}

/* An instant at its end would often lie at the very edge of the view, so this note is a slice. */
static void note_unfinished(struct conversion *conversion, const struct timeline_thread *thread,
                            struct interval part, uint32_t flags)
{
    struct text name = profile_string(conversion->profile, thread->stack[thread->depth - 1].name);
    uint64_t series = map_pair(CATEGORY_NOTE, flags & (TIMELINE_UNFINISHED | TIMELINE_LEFT_OPEN));
    if (!budget_takes_point(conversion->budget, series, (struct baggage){0, name.length}))
        return;
    struct event note = {.type = EVENT_BEGIN, .category = CATEGORY_NOTE, .time = part.begin};
    note.name = text_joined(text_of("unfinished:"), ' ', text_start(name, PMTAP_NAME_MAX));
    struct row_key row = thread_row(conversion, thread);
    rows_put(&conversion->rows, row_of(conversion, &row), &note, part.end);
    text_free(note.name);
}

/* Arguments show only on a click, so flags get a note too. */
static void note_flags(struct conversion *conversion, const struct timeline_thread *thread,
                       struct interval part, uint32_t flags)
{
    if (flags & TIMELINE_CLIPPED_BEGIN)
        note_clip(conversion, thread, false, part.begin);
    if (flags & TIMELINE_CLIPPED_END)
        note_clip(conversion, thread, true, part.end);
    if (flags & TIMELINE_UNFINISHED)
        note_unfinished(conversion, thread, part, flags);
}

static void write_end(struct conversion *conversion, const struct timeline_thread *thread,
                      uint64_t time, uint32_t flags)
{
    struct thread_state *state = thread->data;
    struct details *details = details_clear(&conversion->details);
    for (size_t i = first_tag(thread); i < state->tag_count; i++) {
        const struct tag *tag = &state->tags[i];
        struct text key = profile_string(conversion->profile, tag->key);
        if (tag->text.bytes)
            details_text(details, key, tag->text);
        else
            details_signed(details, key, tag->integer);
    }
    if (flags)
        add_flags(details, flags);
    write_event(conversion->writer, &(struct event){.type = EVENT_END,
                                                    .track = state->track,
                                                    .time = time,
                                                    .details = details_encoded(details)});
    state->begun--;
}

static void offer_region(struct conversion *conversion, const struct timeline_thread *thread,
                         struct interval part, uint32_t flags)
{
    const struct thread_state *state = thread->data;
    struct baggage baggage = {0};
    for (size_t i = first_tag(thread); i < state->tag_count; i++)
        baggage =
            (struct baggage){baggage.arguments + 1, baggage.bytes + state->tags[i].text.length};
    /* Where a process died is worth keeping, however short. */
    uint64_t worth = flags & TIMELINE_LEFT_OPEN ? UINT64_MAX : part.end - part.begin;
    bool is_taken = budget_takes_slice(conversion->budget, worth, baggage,
                                       slices_added(conversion, thread, thread->depth, part.end));
    if (is_taken)
        write_begins(conversion, thread);
    if (flags)
        note_flags(conversion, thread, part, flags);
    if (is_taken)
        write_end(conversion, thread, part.end, flags);
}

void region_ends(void *self, struct timeline_thread *thread, uint64_t end_ns)
{
    struct conversion *conversion = self;
    struct thread_state *state = thread->data;
    const struct timeline_region *region = &thread->stack[thread->depth - 1];
    struct interval part = {time_of(conversion, region->begin_ns), time_of(conversion, end_ns)};
    uint32_t flags = region->flags;
    state->latest_end = part.end;
    state->was_at_depth_limit |= thread->depth == PMTAP_DEPTH_LIMIT;
    if (clip(conversion, &part, &flags) || state->begun == thread->depth)
        offer_region(conversion, thread,
                     (struct interval){part.begin, larger(part.begin, part.end)}, flags);
    for (size_t first = first_tag(thread); state->tag_count > first;)
        release(conversion, &state->tags[--state->tag_count]);
}
