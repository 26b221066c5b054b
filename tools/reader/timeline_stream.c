/* Keeps each thread's stack of regions balanced, through gaps and to the end. */
#include "reader/timeline_stream.h"

#include "reader/memory.h"

#include <stdlib.h>

#define NO_END_FOUND (TIMELINE_UNFINISHED | TIMELINE_LEFT_OPEN)

static uint64_t token_of(uint32_t node, uint64_t call)
{
    return (uint64_t)node << PMTAP_TOKEN_CALL_BITS | (call & ((1ull << PMTAP_TOKEN_CALL_BITS) - 1));
}

bool stream_begin(struct decoder *decoder, struct stream *stream, uint32_t node, uint64_t ticks,
                  uint32_t flags)
{
    struct timeline_thread *thread = &stream->thread;
    if (thread->depth == PMTAP_DEPTH_LIMIT)
        return false;
    if (thread->depth == stream->capacity) {
        stream->capacity += 8;
        thread->stack = reallocate(thread->stack, stream->capacity, sizeof *thread->stack);
    }
    stream->ticks = larger(stream->ticks, ticks);
    struct timeline_region *region = &thread->stack[thread->depth++];
    *region = (struct timeline_region){
        .node = node,
        .flags = flags,
        .begin_ticks = stream->ticks,
        .begin_ns = timeline_clock_ns(&decoder->clock, stream->ticks),
    };
    const struct profile_region *known = profile_region(decoder->profile, node);
    if (known) {
        struct call_count *calls = &decoder->calls[known - decoder->profile->regions];
        region->name = known->name;
        if (calls->gaps == stream->gaps)
            region->token = token_of(node, ++calls->number);
    }
    if (decoder->visitor->begin)
        decoder->visitor->begin(decoder->visitor->self, thread);
    return true;
}

bool stream_end(struct decoder *decoder, struct stream *stream, uint64_t ticks, uint32_t flags)
{
    struct timeline_thread *thread = &stream->thread;
    if (!thread->depth)
        return false;
    stream->ticks = larger(stream->ticks, ticks);
    thread->stack[thread->depth - 1].flags |= flags;
    if (decoder->visitor->end)
        decoder->visitor->end(decoder->visitor->self, thread,
                              timeline_clock_ns(&decoder->clock, stream->ticks));
    thread->depth--;
    return true;
}

void stream_number_call(struct decoder *decoder, struct stream *stream, uint64_t number)
{
    if (!stream->thread.depth)
        return;
    struct timeline_region *region = &stream->thread.stack[stream->thread.depth - 1];
    region->token = token_of(region->node, number);
    const struct profile_region *known = profile_region(decoder->profile, region->node);
    if (known)
        decoder->calls[known - decoder->profile->regions] =
            (struct call_count){number, stream->gaps};
}

void stream_event(struct decoder *decoder, struct stream *stream, struct timeline_event *event,
                  uint64_t begin_ticks, uint64_t end_ticks)
{
    stream->thread.breaks += event->kind == TIMELINE_LOSS || event->kind == TIMELINE_GAP;
    if (!decoder->visitor->event)
        return;
    event->begin_ns = timeline_clock_ns(&decoder->clock, begin_ticks);
    event->end_ns = timeline_clock_ns(&decoder->clock, larger(begin_ticks, end_ticks));
    decoder->visitor->event(decoder->visitor->self, &stream->thread, event);
}

static void end_down_to(struct decoder *decoder, struct stream *stream, uint32_t depth,
                        uint64_t ticks, uint32_t flags)
{
    while (stream->thread.depth > depth)
        stream_end(decoder, stream, ticks, flags);
}

static void end_thread(struct decoder *decoder, struct stream *stream, uint64_t ticks)
{
    end_down_to(decoder, stream, 0, ticks, NO_END_FOUND);
    if (stream->has_thread && decoder->visitor->thread_end)
        decoder->visitor->thread_end(decoder->visitor->self, &stream->thread);
    stream->has_thread = false;
}

void stream_take(struct decoder *decoder, struct stream *stream, uint32_t tid)
{
    struct timeline_thread *thread = &stream->thread;
    if (stream->has_thread && thread->tid == tid)
        return;
    end_thread(decoder, stream, stream->ticks);
    const struct profile_thread *latest = profile_thread(decoder->profile, thread->slot);
    thread->tid = tid;
    thread->name = latest && latest->tid == tid ? latest->name : text_of("");
    thread->data = NULL;
    stream->has_thread = true;
    if (decoder->visitor->thread_begin)
        decoder->visitor->thread_begin(decoder->visitor->self, thread);
}

/* How many of the thread's regions are the same calls as those in `open`. */
static uint32_t common_depth(const struct timeline_thread *thread, const struct open_regions *open)
{
    uint32_t depth = 0;
    while (depth < thread->depth && depth < open->count &&
           open->items[depth].node == thread->stack[depth].node &&
           open->items[depth].start <= thread->stack[depth].begin_ticks)
        depth++;
    return depth;
}

void stream_resume(struct decoder *decoder, struct stream *stream, const struct open_regions *open,
                   uint64_t ticks)
{
    uint64_t since = larger(stream->ticks, decoder->profile->process.start.ticks);
    uint32_t depth = common_depth(&stream->thread, open);
    stream->gaps++;
    end_down_to(decoder, stream, depth, stream->ticks, NO_END_FOUND);
    for (; depth < open->count; depth++) {
        const struct open_region *region = &open->items[depth];
        bool is_clipped = region->is_clipped || region->start < stream->ticks;
        stream_begin(decoder, stream, region->node, region->start,
                     is_clipped ? TIMELINE_CLIPPED_BEGIN : 0);
    }
    stream_event(decoder, stream, &(struct timeline_event){.kind = TIMELINE_GAP}, since, ticks);
}

#define ANY_SHOWING UINT32_MAX

/* The thread's stack in the profile, or those regions of it that have one showing. */
static void list_open(const struct decoder *decoder, const struct stream *stream, uint32_t showing,
                      uint64_t window_start, struct open_regions *open)
{
    const struct profile_region *chain[PMTAP_DEPTH_LIMIT];
    size_t length = 0;
    for (const struct profile_region *region = stream->innermost;
         region && length < PMTAP_DEPTH_LIMIT;
         region = profile_region(decoder->profile, region->up))
        if (region->open_start && (showing == ANY_SHOWING || region->showing == showing))
            chain[length++] = region;
    for (open->count = 0; length--;) {
        uint64_t start = chain[length]->open_start;
        open->items[open->count++] = (struct open_region){chain[length]->node, start < window_start,
                                                          larger(start, window_start)};
    }
}

static void begin_open(struct decoder *decoder, struct stream *stream, uint32_t showing,
                       uint64_t window_start)
{
    struct open_regions open;
    list_open(decoder, stream, showing, window_start, &open);
    for (uint32_t i = 0; i < open.count; i++) {
        const struct open_region *region = &open.items[i];
        if (stream_begin(decoder, stream, region->node, region->start,
                         region->is_clipped ? TIMELINE_CLIPPED_BEGIN : 0))
            stream_number_call(decoder, stream,
                               profile_region(decoder->profile, region->node)->calls);
    }
}

/* After damage, a region may look open only because its end is missing. The profile knows. */
static void check_tail(struct decoder *decoder, struct stream *stream, uint64_t window_start)
{
    struct open_regions open;
    list_open(decoder, stream, PMTAP_SHOWN, window_start, &open);
    uint32_t depth = common_depth(&stream->thread, &open);
    if (stream->is_broken || depth < stream->thread.depth || depth < open.count)
        stream_resume(decoder, stream, &open, decoder->profile->process.end_ticks);
}

static void replay_unseen(struct decoder *decoder, struct stream *stream,
                          const struct profile_thread *thread)
{
    bool is_in_window = thread->window_start != 0;
    if (is_in_window)
        begin_open(decoder, stream, PMTAP_DEFERRED, thread->window_start);
    struct cursor edges = thread->unseen_edges.items;
    for (size_t i = 0; i < thread->unseen_edges.count; i++, is_in_window = !is_in_window) {
        uint64_t edge = cursor_number(&edges);
        if (is_in_window)
            end_down_to(decoder, stream, 0, edge, TIMELINE_CLIPPED_END);
        else
            begin_open(decoder, stream, ANY_SHOWING, edge);
    }
}

static bool is_completed_by(const struct stream *stream, const struct profile *profile)
{
    return profile->process.end_ticks >= stream->ticks &&
           !profile->losses[PMTAP_LOSS_OUTPUT_REGIONS] &&
           !profile->losses[PMTAP_LOSS_OUTPUT_RECORDS];
}

static void complete(struct decoder *decoder, struct stream *stream)
{
    const struct profile_thread *thread = profile_thread(decoder->profile, stream->thread.slot);
    uint64_t end_ticks = decoder->profile->process.end_ticks;
    if (thread)
        stream_take(decoder, stream, thread->tid);
    if (stream->has_thread && (stream->is_broken || stream->scars != decoder->scars))
        check_tail(decoder, stream, thread ? thread->window_start : 0);
    if (thread)
        replay_unseen(decoder, stream, thread);
    if (thread && thread->dropped) {
        struct timeline_event loss = {.kind = TIMELINE_LOSS, .number = thread->dropped};
        uint64_t first = thread->first_dropped_ticks, last = thread->last_dropped_ticks;
        stream_event(decoder, stream, &loss, first,
                     last && first <= last && last < end_ticks ? last : end_ticks);
    }
    end_thread(decoder, stream, end_ticks);
}

void stream_close(struct decoder *decoder, struct stream *stream)
{
    if (is_completed_by(stream, decoder->profile))
        complete(decoder, stream);
    else
        end_thread(decoder, stream, stream->ticks);
    free(stream->thread.stack);
}
