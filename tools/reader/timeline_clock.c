#include "reader/timeline_clock.h"

#include "reader/memory.h"

#define PAIR_LIMIT 65536
#define CLOCK_PAYLOAD_LIMIT 256

static bool is_before(struct tick_pair a, struct tick_pair b)
{
    return a.ticks < b.ticks && a.ns < b.ns;
}

static void add_pair(struct timeline_clock *clock, struct tick_pair pair)
{
    if (is_before(clock->pairs[clock->count - 1], pair))
        *APPEND(clock->pairs, clock->count) = pair;
}

static void drop_every_other_pair(struct timeline_clock *clock)
{
    clock->count /= 2;
    for (size_t i = 0; i < clock->count; i++)
        clock->pairs[i] = clock->pairs[2 * i];
}

static void add_chunk(struct timeline_clock *clock, const struct source *source,
                      const struct chunk *chunk)
{
    uint8_t payload[CLOCK_PAYLOAD_LIMIT];
    if (chunk->header.length > sizeof payload || !chunk_read(source, chunk, payload))
        return;
    struct cursor fields = cursor_over(payload, chunk->header.length);
    add_pair(clock, (struct tick_pair){chunk->header.time_base, cursor_number(&fields)});
}

void timeline_clock_load(struct timeline_clock *clock, const struct timeline_input *input)
{
    *clock = (struct timeline_clock){0};
    *APPEND(clock->pairs, clock->count) = input->profile->process.start;
    uint64_t seen = 0, stride = 1;
    for (size_t i = 0; i < input->file_count; i++) {
        struct chunk_scan scan = chunk_scan_start(&input->files[i].source);
        for (struct chunk chunk; chunk_scan_next(&scan, &chunk);) {
            if (chunk.header.type != PMTAP_CHUNK_CLOCK || ++seen % stride)
                continue;
            add_chunk(clock, &input->files[i].source, &chunk);
            if (clock->count == PAIR_LIMIT) {
                drop_every_other_pair(clock);
                stride *= 2;
            }
        }
    }
    add_pair(clock, input->profile->process.latest);
    timeline_clock_seek(clock, 0);
}

void timeline_clock_seek(struct timeline_clock *clock, uint64_t ticks)
{
    const struct tick_pair *pairs = clock->pairs;
    size_t next = 0; /* the first pair after `ticks` */
    for (size_t end = clock->count; next < end;) {
        size_t middle = next + (end - next) / 2;
        if (pairs[middle].ticks <= ticks)
            next = middle + 1;
        else
            end = middle;
    }
    clock->first_ticks = next ? pairs[next - 1].ticks : 0;
    clock->last_ticks = next < clock->count ? pairs[next].ticks - 1 : UINT64_MAX;
    if (next && next < clock->count) {
        clock->line = tick_scale_between(pairs[next - 1], pairs[next]);
    } else {
        /* Beyond the pairs, the overall rate is the best known. */
        clock->line = tick_scale_between(pairs[0], pairs[clock->count - 1]);
        clock->line.origin = pairs[next ? next - 1 : 0];
    }
}
