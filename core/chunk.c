#include "chunk.h"

#include "encode.h"

struct open_regions {
    uint32_t depth;
    const uint64_t *begins[PMTAP_DEPTH_LIMIT];
};

static inline unsigned event_of(uint64_t head)
{
    return head >> 1 & 0x7f;
}

/* Follows the stack through records that are not part of the chunk, and counts them. */
static uint64_t replay(struct open_regions *open, const uint64_t *next, const uint64_t *end)
{
    uint64_t count = 0;
    for (; next < end && pmtap_record_words(*next) <= (size_t)(end - next); count++) {
        if (*next & PMTAP_RAW_END)
            open->depth -= open->depth > 0;
        else if (event_of(*next) <= PMTAP_EVENT_CLIPPED_BEGIN && open->depth < PMTAP_DEPTH_LIMIT)
            open->begins[open->depth++] = next;
        next += pmtap_record_words(*next);
    }
    return count;
}

static PMTAP_COLD uint8_t *put_preamble(uint8_t *out, const struct pmtap_block *block,
                                        const uint64_t *data, const uint64_t *first)
{
    struct open_regions open;
    open.depth = 0;
    uint64_t records = replay(&open, data, first);
    out = pmtap_put(out, block->tid);
    out = pmtap_put(out, records - pmtap_min(records, block->depth));
    out = pmtap_put(out, open.depth);
    for (uint32_t level = 0; level < open.depth; level++) {
        const uint64_t *begin = open.begins[level];
        out = pmtap_put(out, begin[0] >> 32);
        out = pmtap_put(out, begin[1]);
        out = pmtap_put(out, event_of(begin[0]));
    }
    return out;
}

/* Most numbers here take one or two bytes at random, which a branch would often mispredict. */
PMTAP_INLINE uint8_t *put_short(uint8_t *out, uint64_t value)
{
    if (pmtap_unlikely(value >= 1 << 14))
        return pmtap_put(out, value);
    unsigned is_long = value >= 1 << 7;
    uint16_t bytes = (uint16_t)((value & 0x7f) | is_long << 7 | (value & 0x3f80) << 1);
    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + is_long;
}

/* Time never runs backwards in the file, though a thread that changes CPU may see it do so. */
PMTAP_INLINE uint64_t advance(uint64_t *clock, uint64_t ticks)
{
    uint64_t before = *clock;
    *clock = pmtap_max(before, ticks);
    return *clock - before;
}

static PMTAP_COLD uint8_t *put_event(uint8_t *out, const uint64_t *record, uint64_t elapsed,
                                     struct pmtap_chunk_summary *summary)
{
    uint64_t head = record[0];
    out = pmtap_put(out, elapsed << 2 | PMTAP_LEAD_EVENT);
    if (head & PMTAP_RAW_END) {
        bool is_clipped = (head & 7) == PMTAP_RAW_CLIPPED_END;
        *out++ = is_clipped ? PMTAP_EVENT_CLIPPED_END : PMTAP_EVENT_UNFINISHED_END;
        return pmtap_put(out, 0);
    }
    *out++ = (uint8_t)event_of(head);
    if (event_of(head) == PMTAP_EVENT_CLIPPED_BEGIN) {
        uint8_t node[PMTAP_FIELD_MAX];
        summary->regions++;
        return pmtap_put_text(out, node, (size_t)(pmtap_put(node, head >> 32) - node));
    }
    summary->others += event_of(head) != PMTAP_EVENT_CALL;
    return pmtap_put_text(out, record + 2, pmtap_payload_bytes(head));
}

static PMTAP_HOT uint8_t *put_records(uint8_t *out, const uint64_t *next, const uint64_t *end,
                                      uint64_t *ticks, struct pmtap_chunk_summary *summary)
{
    uint64_t clock = *ticks, begins = 0;
    while (next < end) {
        uint64_t head = *next;
        if ((head & 7) == PMTAP_RAW_END) {
            out = put_short(out, advance(&clock, head >> 3) << 1 | PMTAP_LEAD_END);
            next++;
        } else if (pmtap_likely((uint32_t)head == 0 && next + 1 < end)) {
            out = put_short(out, advance(&clock, next[1]) << 2 | PMTAP_LEAD_BEGIN);
            out = put_short(out, head >> 32);
            next += 2;
            begins++;
        } else if (pmtap_record_words(head) <= (size_t)(end - next)) {
            uint64_t elapsed = advance(&clock, head & PMTAP_RAW_END ? head >> 3 : next[1]);
            out = put_event(out, next, elapsed, summary);
            next += pmtap_record_words(head);
        } else {
            break;
        }
    }
    summary->regions += begins;
    *ticks = clock;
    return out;
}

struct pmtap_chunk_summary pmtap_chunk_encode(const struct pmtap_arena *arena, uint32_t index,
                                              uint32_t words, bool is_sealed, uint64_t *ticks,
                                              uint8_t *out)
{
    const struct pmtap_block *block = &arena->blocks[index];
    const uint64_t *data = pmtap_block_data(arena, index);
    const uint64_t *end = data + words;
    const uint64_t *first =
        data + pmtap_min(words, pmtap_max(block->drained, 2 * (uint64_t)block->depth));
    if (first < end && pmtap_record_words(*first) <= (size_t)(end - first))
        advance(ticks, *first & PMTAP_RAW_END ? *first >> 3 : first[1]);

    struct pmtap_chunk_header header = {.type = PMTAP_CHUNK_TIMELINE,
                                        .flags = is_sealed ? PMTAP_CHUNK_ENDS_BLOCK : 0,
                                        .stream = block->slot,
                                        .sequence = block->number,
                                        .time_base = *ticks};
    struct pmtap_chunk_summary summary = {0, 0, 0};
    uint8_t *payload = out + sizeof header;
    uint8_t *last =
        put_records(put_preamble(payload, block, data, first), first, end, ticks, &summary);
    header.length = (uint32_t)(last - payload);
    pmtap_chunk_seal(&header, payload);
    memcpy(out, &header, sizeof header);
    summary.length = sizeof header + header.length;
    return summary;
}
