#include "names.h"

#include "hook.h"

#include <string.h>

#define KEPT_LIMIT 32768
#define KEPT_MEBIBYTES 2

enum { CELLS = 2 * KEPT_LIMIT, KEPT_BYTES = KEPT_MEBIBYTES << 20 };

static char kept[KEPT_BYTES];
static const char *_Atomic cells[CELLS];
static atomic_size_t kept_bytes, kept_count;

const char *name_start(struct name *name, const char *text)
{
    name->length = 0;
    return name_add(name, text);
}

const char *name_add(struct name *name, const char *text)
{
    size_t length = text ? strnlen(text, sizeof name->text - 1 - name->length) : 0;
    if (length)
        memcpy(name->text + name->length, text, length);
    name->length += length;
    name->text[name->length] = '\0';
    return name->text;
}

static void add_character(struct name *name, uint32_t code)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = 0xfffd;
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[5] = {(char)(leads[tail] | code >> 6 * tail)};
    for (int i = 1; i <= tail; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (tail - i) & 0x3f));
    name_add(name, bytes);
}

const char *name_add_wide(struct name *name, const wchar_t *text)
{
    for (; text && *text && name->length < sizeof name->text - 1; text++)
        add_character(name, (uint32_t)*text);
    return name->text;
}

const char *name_in_domain(struct name *name, const char *domain, const char *text)
{
    if (!domain)
        return text;
    name_start(name, domain);
    name_add(name, ":");
    return name_add(name, name_or_default(text));
}

const char *name_or_default(const char *text)
{
    return text && *text ? text : "(unnamed)";
}

static const char *copy_of(const char *text, size_t length)
{
    if (kept_count++ >= KEPT_LIMIT)
        return NULL;
    size_t offset = atomic_fetch_add(&kept_bytes, length + 1);
    return offset + length < KEPT_BYTES ? memcpy(kept + offset, text, length) : NULL;
}

const char *name_keep(const char *text)
{
    text = name_or_default(text);
    size_t length = strnlen(text, PMTAP_NAME_MAX + 1);
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)text[i]) * 16777619U;
    /* At most half of the cells are ever taken, so the search ends. */
    for (const char *copy = NULL;; hash++) {
        const char *found = cells[hash % CELLS];
        if (!found) {
            copy = copy ? copy : copy_of(text, length);
            if (!copy)
                break;
            if (atomic_compare_exchange_strong(&cells[hash % CELLS], &found, copy))
                return copy;
        }
        if (strncmp(found, text, length) == 0 && !found[length])
            return found;
    }
    WARN_ONCE("registered names passed " QUOTED(KEPT_LIMIT) " or " QUOTED(
        KEPT_MEBIBYTES) " MiB; further ones are (other)");
    return "(other)";
}
