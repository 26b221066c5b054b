/* The format's field encodings. Each function returns the end of what it wrote; the caller has
 * made room, at PMTAP_FIELD_MAX bytes a field plus any text. */
#ifndef PMTAP_ENCODE_H
#define PMTAP_ENCODE_H

#include <stdint.h>
#include <string.h>

#define PMTAP_FIELD_MAX ((size_t)10)

inline uint8_t *pmtap_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *pmtap_put_signed(uint8_t *out, int64_t value)
{
    return pmtap_put(out, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

static inline uint8_t *pmtap_put_raw(uint8_t *out, const void *bytes, size_t length)
{
    memcpy(out, bytes, length);
    return out + length;
}

static inline uint8_t *pmtap_put_double(uint8_t *out, double value)
{
    return pmtap_put_raw(out, &value, sizeof value);
}

inline uint8_t *pmtap_put_text(uint8_t *out, const void *text, size_t length)
{
    return (uint8_t *)memcpy(pmtap_put(out, length), text, length) + length;
}

#endif
