#include "reader/text.h"

#include "reader/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

int text_order(struct text a, struct text b)
{
    size_t shared = a.length < b.length ? a.length : b.length;
    int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : ORDER(a.length, b.length);
}

bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && text_order(a, b) == 0;
}

bool text_is(struct text text, const char *string)
{
    return text_equal(text, text_of(string));
}

struct text text_split(struct text *rest, char separator)
{
    struct text first = *rest;
    const char *found = rest->length ? memchr(rest->bytes, separator, rest->length) : NULL;
    if (!found) {
        rest->length = 0;
        return first;
    }
    first.length = (size_t)(found - first.bytes);
    *rest = (struct text){found + 1, rest->length - first.length - 1};
    return first;
}

struct text text_start(struct text text, size_t limit)
{
    if (text.length <= limit)
        return text;
    for (int i = 0; i < 3 && limit && ((uint8_t)text.bytes[limit] & 0xc0) == 0x80; i++)
        limit--;
    return (struct text){text.bytes, limit};
}

struct text text_copy(struct text text)
{
    char *copy = allocate(text.length + 1, 1);
    if (text.length)
        memcpy(copy, text.bytes, text.length);
    return (struct text){copy, text.length};
}

struct text text_joined(struct text first, char separator, struct text second)
{
    size_t length = first.length + 1 + second.length;
    char *both = allocate(length + 1, 1), *middle = mempcpy(both, first.bytes, first.length);
    *middle = separator;
    memcpy(middle + 1, second.bytes, second.length);
    return (struct text){both, length};
}

void text_free(struct text text)
{
    free((char *)text.bytes);
}

size_t text_decode(struct text text, uint32_t *character)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    if (!text.length)
        return 0;
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.length)
        return 0;
    uint32_t value = bytes[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fu);
    }
    *character = value;
    bool is_surrogate = value >= 0xd800 && value <= 0xdfff;
    return value < smallest[length] || value > 0x10ffff || is_surrogate ? 0 : length;
}

bool character_is_unsafe(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0, 0x1f},        {0x7f, 0x9f},     {0xad, 0xad},       {0x61c, 0x61c},
        {0x180e, 0x180e}, {0x200b, 0x200f}, {0x2028, 0x202e},   {0x2060, 0x206f},
        {0xfeff, 0xfeff}, {0xfff9, 0xfffb}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++)
        if (character <= ranges[i][1])
            return true;
    return false;
}

static bool looks_escaped(struct text text)
{
    return text.length >= 4 && text.bytes[0] == '\\' && text.bytes[1] == 'x' &&
           isxdigit((uint8_t)text.bytes[2]) && isxdigit((uint8_t)text.bytes[3]);
}

struct text text_escape(struct text text, enum text_form form)
{
    char *escaped = reallocate(NULL, text.length + 1, 4);
    char *out = escaped;
    while (text.length) {
        uint32_t character;
        size_t length = text_decode(text, &character);
        if (!length || looks_escaped(text) ||
            (form == TEXT_PRINTABLE && character_is_unsafe(character))) {
            length = 1;
            out += snprintf(out, 5, "\\x%02x", (uint8_t)*text.bytes);
        } else {
            out = mempcpy(out, text.bytes, length);
        }
        text = (struct text){text.bytes + length, text.length - length};
    }
    *out = '\0';
    return (struct text){escaped, (size_t)(out - escaped)};
}

char *text_printable(struct text text)
{
    return (char *)text_escape(text, TEXT_PRINTABLE).bytes;
}

bool text_is_spelt(struct text text, const char *word)
{
    char *shown = text_printable(text);
    bool matches = text_is(text, word) || strcmp(shown, word) == 0;
    free(shown);
    return matches;
}

char *string_vformat(const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 1 : (size_t)length + 1;
    char *string = allocate(size, 1);
    vsnprintf(string, size, format, arguments);
    return string;
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = string_vformat(format, arguments);
    va_end(arguments);
    return string;
}

void string_append(char **string, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *more = string_vformat(format, arguments);
    va_end(arguments);
    size_t length = *string ? strlen(*string) : 0, added = strlen(more) + 1;
    *string = reallocate(*string, length + added, 1);
    memcpy(*string + length, more, added);
    free(more);
}

void lines_add(struct lines *lines, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = string_vformat(format, arguments);
    va_end(arguments);
    *APPEND(lines->items, lines->count) = line;
}

void lines_free(struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        free(lines->items[i]);
    free(lines->items);
    *lines = (struct lines){0};
}
