/* Reads the format's fields from memory, never past the end. A field that is wholly missing reads
 * as zero, because records only grow. One that is cut or malformed also sets `failed`. */
#ifndef PMTAP_READER_CURSOR_H
#define PMTAP_READER_CURSOR_H

#include "reader/text.h"

#include <string.h>

struct cursor {
    const uint8_t *next, *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t length)
{
    return (struct cursor){bytes, (const uint8_t *)bytes + length, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->next);
}

/* Skips the rest, so that loops end. Returns 0. */
static inline uint64_t cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->next = cursor->end;
    return 0;
}

static inline uint64_t cursor_number(struct cursor *cursor)
{
    if (cursor->next == cursor->end)
        return 0;
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        if (shift == 63 && byte > 1)
            break;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return cursor_fail(cursor);
}

/* A number that must be at most `limit`. */
static inline uint32_t cursor_at_most(struct cursor *cursor, uint32_t limit)
{
    uint64_t value = cursor_number(cursor);
    return (uint32_t)(value <= limit ? value : cursor_fail(cursor));
}

static inline int64_t cursor_signed(struct cursor *cursor)
{
    uint64_t value = cursor_number(cursor);
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

static inline double cursor_double(struct cursor *cursor)
{
    double value = 0;
    if (cursor_left(cursor) >= sizeof value) {
        memcpy(&value, cursor->next, sizeof value);
        cursor->next += sizeof value;
    } else if (cursor_left(cursor)) {
        cursor_fail(cursor);
    }
    return value;
}

/* The length of a text or list, which cannot be more than the bytes that are left. */
static inline size_t cursor_length(struct cursor *cursor)
{
    uint64_t length = cursor_number(cursor);
    return length <= cursor_left(cursor) ? length : cursor_fail(cursor);
}

static inline struct text cursor_text(struct cursor *cursor)
{
    size_t length = cursor_length(cursor);
    cursor->next += length;
    return (struct text){(const char *)cursor->next - length, length};
}

/* A length and that many bytes, as a cursor of their own: the fields of a record or an event. */
static inline struct cursor cursor_fields(struct cursor *cursor)
{
    struct text fields = cursor_text(cursor);
    return cursor_over(fields.bytes, fields.length);
}

#endif
