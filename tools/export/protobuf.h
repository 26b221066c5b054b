/* Encodes protobuf fields. Each function returns the end of what it wrote; the caller has made
 * room, at PROTOBUF_FIELD_MAX bytes a field plus any text. */
#ifndef PMTAP_PROTOBUF_H
#define PMTAP_PROTOBUF_H

#include "encode.h"

#define PROTOBUF_FIELD_MAX ((size_t)16)

enum { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_DELIMITED = 2 };

static inline uint8_t *protobuf_key(uint8_t *out, uint32_t field, uint32_t wire_type)
{
    return pmtap_put(out, field << 3 | wire_type);
}

static inline uint8_t *protobuf_number(uint8_t *out, uint32_t field, uint64_t value)
{
    return pmtap_put(protobuf_key(out, field, PROTOBUF_VARINT), value);
}

static inline uint8_t *protobuf_fixed64(uint8_t *out, uint32_t field, uint64_t value)
{
    return pmtap_put_raw(protobuf_key(out, field, PROTOBUF_FIXED64), &value, sizeof value);
}

static inline uint8_t *protobuf_double(uint8_t *out, uint32_t field, double value)
{
    return pmtap_put_double(protobuf_key(out, field, PROTOBUF_FIXED64), value);
}

/* Starts a nested message or a text, and returns where its body goes. */
static inline uint8_t *protobuf_open(uint8_t *out, uint32_t field)
{
    return protobuf_key(out, field, PROTOBUF_DELIMITED) + 1;
}

/* Puts the length in front of `body`. Most take one byte; a longer one moves the body. */
static inline uint8_t *protobuf_close(uint8_t *body, uint8_t *end)
{
    size_t length = (size_t)(end - body), shift = 0;
    for (size_t rest = length >> 7; rest; rest >>= 7)
        shift++;
    if (shift)
        memmove(body + shift, body, length);
    pmtap_put(body - 1, length);
    return end + shift;
}

#endif
