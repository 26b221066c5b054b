/* Sorts a recording's timeline chunks into streams, and notices duplicates, gaps and damage. */
#include "reader/timeline_stream.h"

#include "reader/memory.h"
#include "reader/progress.h"

#include <stdlib.h>

static struct stream *stream_of(struct decoder *decoder, uint32_t slot)
{
    uint32_t number = map_get(&decoder->stream_of_slot, slot);
    if (number)
        return &decoder->streams[number - 1];
    struct stream *stream = APPEND(decoder->streams, decoder->stream_count);
    stream->thread.slot = slot;
    map_set(&decoder->stream_of_slot, slot, (uint32_t)decoder->stream_count);
    return stream;
}

static void read_open_regions(struct cursor *payload, struct open_regions *open)
{
    open->count = cursor_at_most(payload, PMTAP_DEPTH_LIMIT);
    for (uint32_t i = 0; i < open->count; i++) {
        open->items[i].node = cursor_at_most(payload, PMTAP_NODE_LIMIT - 1);
        open->items[i].start = cursor_number(payload);
        open->items[i].is_clipped = cursor_number(payload) != 0;
        if (!open->items[i].node)
            cursor_fail(payload);
    }
}

/* Returns false if the payload is malformed. */
static bool read_payload(struct decoder *decoder, struct stream *stream,
                         const struct pmtap_chunk_header *header, struct cursor payload)
{
    struct open_regions open;
    uint32_t tid = cursor_at_most(&payload, UINT32_MAX);
    uint64_t index = cursor_number(&payload);
    read_open_regions(&payload, &open);
    if (payload.failed)
        return false;

    stream_take(decoder, stream, tid);
    bool is_due = header->sequence == stream->sequence && index <= stream->next_index;
    if (!is_due) {
        /* Damage that was seen is counted already. */
        decoder->outcome.damage += !stream->is_broken && stream->scars == decoder->scars;
        stream_resume(decoder, stream, &open, header->time_base);
        stream->sequence = header->sequence;
        stream->next_index = index;
    }
    stream->scars = decoder->scars;
    bool is_good = stream_read_records(decoder, stream, payload, index, header->time_base);
    decoder->last_ticks = larger(decoder->last_ticks, stream->ticks);
    if (!is_good) {
        /* The stack can no longer be trusted, so the next chunk must look like a gap. */
        stream->next_index = capped_difference(stream->next_index, 1);
    } else if (header->flags & PMTAP_CHUNK_ENDS_BLOCK) {
        stream->sequence++;
        stream->next_index = 0;
    }
    return is_good;
}

static void read_chunk(struct decoder *decoder, const struct source *source,
                       const struct chunk *chunk, uint8_t *payload)
{
    const struct pmtap_chunk_header *header = &chunk->header;
    if (header->stream >= PMTAP_THREAD_LIMIT) {
        decoder->outcome.damage++;
        return;
    }
    struct stream *stream = stream_of(decoder, header->stream);
    if (header->sequence < stream->sequence)
        return;
    bool is_good = chunk_read(source, chunk, payload) &&
                   read_payload(decoder, stream, header, cursor_over(payload, header->length));
    stream->is_broken = !is_good;
    decoder->outcome.damage += !is_good;
}

static void read_file(struct decoder *decoder, const struct timeline_file *file, uint8_t *payload)
{
    const struct source *source = &file->source;
    const bool *stop = decoder->visitor->stop;
    uint64_t earlier_scars = decoder->scars;
    struct chunk_scan scan = chunk_scan_start(source);
    progress_begin("reading a timeline", source->size);
    for (struct chunk chunk; !(stop && *stop) && chunk_scan_next(&scan, &chunk);) {
        decoder->scars = earlier_scars + scan.gaps + scan.is_cut;
        if (chunk.header.type == PMTAP_CHUNK_TIMELINE)
            read_chunk(decoder, source, &chunk, payload);
        progress_advance(sizeof chunk.header + chunk.header.length);
    }
    progress_end();
    decoder->scars = earlier_scars + scan.gaps + scan.is_cut + file->is_cut;
    decoder->outcome.damage += scan.gaps;
    decoder->outcome.is_cut = scan.is_cut || file->is_cut;
    decoder->outcome.has_unknown_chunks |= scan.not_understood > 0;
}

static void close_streams(struct decoder *decoder)
{
    const struct profile *profile = decoder->profile;
    for (size_t i = 0; i < profile->thread_count; i++)
        stream_of(decoder, profile->threads[i].slot);
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct profile_region *region = &profile->regions[i];
        if (!region->open_start)
            continue;
        struct stream *stream = stream_of(decoder, region->slot);
        if (!stream->innermost || region->open_start >= stream->innermost->open_start)
            stream->innermost = region;
    }
    for (size_t i = 0; i < decoder->stream_count; i++)
        stream_close(decoder, &decoder->streams[i]);
}

struct timeline_outcome timeline_decode(const struct timeline_input *input,
                                        const struct timeline_visitor *visitor)
{
    const struct profile *profile = input->profile;
    struct decoder decoder = {
        .profile = profile,
        .visitor = visitor,
        .calls = allocate(profile->region_count, sizeof *decoder.calls),
        .last_ticks = profile->process.start.ticks,
    };
    timeline_clock_load(&decoder.clock, input);
    uint8_t *payload = reallocate(NULL, PMTAP_TIMELINE_CHUNK_LIMIT, 1);
    for (size_t i = 0; i < input->file_count; i++)
        read_file(&decoder, &input->files[i], payload);
    free(payload);
    close_streams(&decoder);

    decoder.outcome.last_ns = timeline_clock_ns(&decoder.clock, decoder.last_ticks);
    decoder.outcome.end_ns =
        timeline_clock_ns(&decoder.clock, larger(decoder.last_ticks, profile->process.end_ticks));
    free(decoder.clock.pairs);
    free(decoder.calls);
    free(decoder.streams);
    map_free(&decoder.stream_of_slot);
    return decoder.outcome;
}
