#include "export/trace_details.h"

#include "encode.h"
#include "reader/cursor.h"

#include <stdio.h>
#include <stdlib.h>

/* A type, a key and a number, which for a text is the length of the bytes that follow. */
static void add(struct details *details, enum detail_type type, struct text key, uint64_t number)
{
    key = key.length ? text_start(key, TEXT_LIMIT) : text_of("");
    uint8_t *out = bytes_room(&details->fields, 3 * PMTAP_FIELD_MAX + key.length);
    out = pmtap_put(pmtap_put_text(pmtap_put(out, type), key.bytes, key.length), number);
    details->fields.length = (size_t)(out - details->fields.data);
    details->count++;
}

void details_flag(struct details *details, const char *key)
{
    add(details, DETAIL_FLAG, text_of(key), 1);
}

void details_unsigned(struct details *details, struct text key, uint64_t value)
{
    add(details, DETAIL_UNSIGNED, key, value);
}

void details_signed(struct details *details, struct text key, int64_t value)
{
    add(details, DETAIL_SIGNED, key, (uint64_t)value);
}

void details_double(struct details *details, struct text key, double value)
{
    add(details, DETAIL_DOUBLE, key, (struct detail){.real = value}.number);
}

void details_text(struct details *details, struct text key, struct text value)
{
    value = text_start(value, TEXT_LIMIT);
    add(details, DETAIL_TEXT, key, value.length);
    bytes_add(&details->fields, value.bytes, value.length);
}

void details_string(struct details *details, struct text key, uint32_t id)
{
    add(details, DETAIL_STRING, key, id);
}

void details_flow(struct details *details, uint64_t flow, bool is_its_end)
{
    add(details, is_its_end ? DETAIL_FLOW_END : DETAIL_FLOW, (struct text){0}, flow);
}

bool details_next(struct text *rest, struct detail *detail)
{
    if (!rest->length)
        return false;
    struct cursor cursor = cursor_over(rest->bytes, rest->length);
    *detail = (struct detail){.type = (enum detail_type)cursor_number(&cursor)};
    detail->key = cursor_text(&cursor);
    if (detail->type == DETAIL_TEXT)
        detail->text = cursor_text(&cursor);
    else
        detail->number = cursor_number(&cursor);
    *rest = (struct text){(const char *)cursor.next, cursor_left(&cursor)};
    return true;
}

static uint32_t use_key(struct detail_keys *keys, struct text key, uint64_t event)
{
    uint32_t number = names_add(&keys->names, key);
    if (number > keys->count)
        (void)APPEND(keys->uses, keys->count);
    struct key_use *use = &keys->uses[number - 1];
    *use = (struct key_use){event, use->event == event ? use->count + 1 : 1};
    return number;
}

uint32_t detail_key_number(struct detail_keys *keys, struct text key, uint64_t event)
{
    uint32_t number = use_key(keys, key, event);
    while (keys->uses[number - 1].count > 1) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "(%u)", keys->uses[number - 1].count);
        struct text numbered = text_joined(names_text(&keys->names, number), ' ', text_of(suffix));
        number = use_key(keys, numbered, event);
        text_free(numbered);
    }
    return number;
}

void detail_keys_free(struct detail_keys *keys)
{
    names_free(&keys->names);
    free(keys->uses);
}
