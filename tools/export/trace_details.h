/* An event's arguments and flows, packed so that they can wait until the event is written. */
#ifndef PMTAP_EXPORT_TRACE_DETAILS_H
#define PMTAP_EXPORT_TRACE_DETAILS_H

#include "export/bytes.h"
#include "reader/map.h"

#include <pmtap.h>

/* A trace has no more than this of any text. */
#define TEXT_LIMIT ((size_t)2 * PMTAP_NAME_MAX)

/* The argument that says whether an activity is a "kernel", a "copy" and so on. */
#define KIND_KEY "(kind)"

/* The flows that start at one slice differ only in their remainder by this. */
#define FLOWS_PER_SLICE (1u << 16)

struct details {
    struct bytes fields;
    uint32_t count;
};

void details_flag(struct details *details, const char *key);
void details_unsigned(struct details *details, struct text key, uint64_t value);
void details_signed(struct details *details, struct text key, int64_t value);
void details_double(struct details *details, struct text key, double value); /* a finite one */
void details_text(struct details *details, struct text key, struct text value);
void details_string(struct details *details, struct text key, uint32_t id); /* of the profile */
void details_flow(struct details *details, uint64_t flow, bool is_its_end);

static inline struct details *details_clear(struct details *details)
{
    details->fields.length = details->count = 0;
    return details;
}

static inline struct text details_encoded(const struct details *details)
{
    return bytes_text(&details->fields);
}

struct detail {
    enum detail_type {
        DETAIL_FLAG,
        DETAIL_UNSIGNED,
        DETAIL_SIGNED,
        DETAIL_DOUBLE,
        DETAIL_TEXT,
        DETAIL_STRING,
        DETAIL_FLOW, /* these two have no key */
        DETAIL_FLOW_END
    } type;
    struct text key, text;
    union {
        uint64_t number;
        int64_t integer;
        double real;
    };
};

/* Takes the first from encoded details. Returns false if none is left. */
bool details_next(struct text *rest, struct detail *detail);

static inline bool detail_is_flow(const struct detail *detail)
{
    return detail->type == DETAIL_FLOW || detail->type == DETAIL_FLOW_END;
}

/* Numbers keys, for formats in which an event has each only once. A zeroed one is empty. */
struct detail_keys {
    struct names names;
    struct key_use {
        uint64_t event;
        uint32_t count;
    } * uses;
    size_t count;
};

/* The key's number in `names`. A key that `event` has had before becomes "key (2)" and so on. */
uint32_t detail_key_number(struct detail_keys *keys, struct text key, uint64_t event);
void detail_keys_free(struct detail_keys *keys);

#endif
