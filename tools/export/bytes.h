/* A buffer that grows. A zeroed one is empty, and its data is released with free. */
#ifndef PMTAP_EXPORT_BYTES_H
#define PMTAP_EXPORT_BYTES_H

#include "reader/memory.h"
#include "reader/text.h"

#include <string.h>

struct bytes {
    uint8_t *data;
    size_t length, capacity;
};

/* Returns the end of the bytes, with room for `more` after it. */
static inline uint8_t *bytes_room(struct bytes *bytes, size_t more)
{
    if (bytes->capacity - bytes->length <= more) {
        bytes->capacity = 2 * bytes->length + more + 1;
        bytes->data = reallocate(bytes->data, bytes->capacity, 1);
    }
    return bytes->data + bytes->length;
}

static inline void bytes_add(struct bytes *bytes, const void *data, size_t length)
{
    if (length)
        memcpy(bytes_room(bytes, length), data, length);
    bytes->length += length;
}

static inline void bytes_add_string(struct bytes *bytes, const char *string)
{
    bytes_add(bytes, string, strlen(string));
}

static inline struct text bytes_text(const struct bytes *bytes)
{
    return (struct text){bytes->data ? (const char *)bytes->data : "", bytes->length};
}

#endif
