#include "catalog.h"

#include <stdio.h>
#include <string.h>

#include "encode.h"
#include "memory.h"

/* Names cannot crowd out the rest: a warning must fit when the names are what overflowed. */
enum { RESERVED_IDS = 1024, RESERVED_TEXT = 48 << 10, TEXT_PER_NAME = 48 };
enum { EARLY_NAMES = 3072, EARLY_IDS = EARLY_NAMES + RESERVED_IDS };
enum { EARLY_TEXT = EARLY_NAMES * TEXT_PER_NAME + RESERVED_TEXT };
enum { ALIGNMENT = 8 };

static struct {
    struct pmtap_shelf own, mirror;
    uint32_t *index; /* open addressing, over ids */
    uint32_t index_mask;
    uint32_t next_id, text_used;
} catalog;

uint32_t pmtap_catalog_id_limit(uint32_t max_names)
{
    return max_names + RESERVED_IDS;
}

uint32_t pmtap_catalog_text_size(uint32_t max_names)
{
    return (uint32_t)pmtap_round_up((uint64_t)max_names * TEXT_PER_NAME, ALIGNMENT) + RESERVED_TEXT;
}

static uint32_t entry_size(size_t length)
{
    return (uint32_t)pmtap_round_up(sizeof(struct pmtap_entry) + length + 1, ALIGNMENT);
}

const struct pmtap_entry *pmtap_shelf_entry(const struct pmtap_shelf *shelf, pmtap_id id)
{
    /* Pairs with the release in shelve. */
    uint64_t offset = id < shelf->id_limit ? pmtap_acquire(&shelf->offsets[id]) : 0;
    if (!offset || offset % ALIGNMENT || offset + entry_size(0) > shelf->text_size)
        return NULL;
    const struct pmtap_entry *entry = (const void *)(shelf->text + offset);
    return offset + entry_size(entry->length) <= shelf->text_size ? entry : NULL;
}

/* The last eight bytes, or all of fewer. */
PMTAP_INLINE uint64_t tail_of(const uint8_t *bytes, size_t length)
{
    uint64_t word;
    uint32_t halves[2];
    if (length >= sizeof word) {
        memcpy(&word, bytes + length - sizeof word, sizeof word);
        return word;
    }
    if (length < sizeof *halves)
        return length ? (uint64_t)bytes[0] << 16 | bytes[length / 2] << 8 | bytes[length - 1] : 0;
    memcpy(&halves[0], bytes, sizeof *halves);
    memcpy(&halves[1], bytes + length - sizeof *halves, sizeof *halves);
    return (uint64_t)halves[0] << 32 | halves[1];
}

/* Every begin by name waits for this, so no product but the last waits for another. */
PMTAP_INLINE uint32_t hash_of(uint8_t kind, const uint8_t *bytes, size_t length)
{
    const uint64_t multiplier = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t hash = length << 8 | kind;
    for (uint64_t word, at = 0; at + sizeof word < length; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        hash += word * multiplier;
        hash = hash << 27 | hash >> 37;
    }
    hash += tail_of(bytes, length) * multiplier;
    return (uint32_t)((hash ^ hash >> 32) * multiplier >> 32);
}

/* Probes from `place` for the entry's id; otherwise leaves `place` at a vacancy and returns 0. */
PMTAP_INLINE pmtap_id probe(const struct pmtap_entry *head, const void *bytes, uint32_t *place)
{
    for (;; ++*place) {
        *place &= catalog.index_mask;
        pmtap_id id = pmtap_acquire(&catalog.index[*place]);
        if (!id)
            return 0;
        const struct pmtap_entry *entry =
            (const void *)(catalog.own.text + pmtap_load(&catalog.own.offsets[id]));
        if (pmtap_likely(entry->hash == head->hash && entry->length == head->length &&
                         entry->kind == head->kind &&
                         memcmp(entry->bytes, bytes, head->length) == 0))
            return id;
    }
}

static void shelve(const struct pmtap_shelf *shelf, pmtap_id id, uint32_t offset,
                   const struct pmtap_entry *head, const void *bytes)
{
    if (!shelf->text)
        return;
    struct pmtap_entry *entry = (void *)(shelf->text + offset);
    *entry = *head;
    memcpy(entry->bytes, bytes, head->length);
    entry->bytes[head->length] = '\0';
    pmtap_release(&shelf->offsets[id], offset);
}

static PMTAP_COLD pmtap_id insert(const struct pmtap_entry *head, const void *bytes)
{
    /* Whatever a property or a long name needs, some of the reserve stays for the rest. */
    bool is_name = head->kind == PMTAP_PROFILE_STRING;
    uint32_t id_limit = catalog.own.id_limit - (is_name ? RESERVED_IDS * 7 / 8 : 0);
    uint32_t text_limit = catalog.own.text_size - (is_name ? RESERVED_TEXT / 2 : 0);
    uint32_t offset, id;
    if (pmtap_load(&catalog.next_id) >= id_limit ||
        !pmtap_take(&catalog.text_used, entry_size(head->length), text_limit, &offset) ||
        !pmtap_take(&catalog.next_id, 1, id_limit, &id))
        return 0;
    shelve(&catalog.own, id, offset, head, bytes);
    shelve(&catalog.mirror, id, offset, head, bytes);
    for (uint32_t place = head->hash;;) {
        pmtap_id rival = probe(head, bytes, &place);
        if (rival) {
            pmtap_store(&catalog.own.offsets[id], 0);
            if (catalog.mirror.text)
                pmtap_store(&catalog.mirror.offsets[id], 0);
            return rival;
        }
        if (pmtap_swap_if(&catalog.index[place], &rival, id))
            return id;
    }
}

static PMTAP_APART pmtap_id look_up(uint8_t kind, const void *bytes, size_t length, bool is_unsaid)
{
    struct pmtap_entry head = {hash_of(kind, bytes, length), (uint16_t)length, kind, is_unsaid};
    uint32_t place = head.hash;
    pmtap_id id = probe(&head, bytes, &place);
    return pmtap_likely(id) ? id : insert(&head, bytes);
}

static void adopt(const struct pmtap_shelf *shelf, uint32_t *index, uint32_t index_size)
{
    catalog.own = *shelf;
    catalog.index_mask = index_size - 1;
    catalog.next_id = PMTAP_OTHER_ID;
    catalog.text_used = ALIGNMENT;
    catalog.index = index;
}

static PMTAP_COLD void begin_early(void)
{
    static uint32_t offsets[EARLY_IDS], index[2 * EARLY_IDS];
    static _Alignas(ALIGNMENT) uint8_t text[EARLY_TEXT];
    adopt(&(struct pmtap_shelf){offsets, text, EARLY_IDS, EARLY_TEXT}, index, 2 * EARLY_IDS);
    look_up(PMTAP_PROFILE_STRING, PMTAP_OTHER_NAME, strlen(PMTAP_OTHER_NAME), false);
}

pmtap_id pmtap_catalog_add(enum pmtap_profile_record kind, const void *bytes, size_t length,
                           bool is_unsaid)
{
    if (pmtap_unlikely(!catalog.index))
        begin_early();
    return look_up(kind, bytes, length, is_unsaid);
}

pmtap_id pmtap_catalog_name(const char *text, size_t length)
{
    pmtap_id id =
        pmtap_catalog_add(PMTAP_PROFILE_STRING, text, pmtap_min(length, PMTAP_NAME_MAX), false);
    return id ? id : PMTAP_OTHER_ID;
}

pmtap_id pmtap_catalog_find(const char *text, size_t length)
{
    struct pmtap_entry head = {hash_of(PMTAP_PROFILE_STRING, (const uint8_t *)text, length),
                               (uint16_t)length, PMTAP_PROFILE_STRING, false};
    uint32_t place = head.hash;
    return probe(&head, text, &place);
}

PMTAP_APART struct pmtap_entry *pmtap_catalog_entry(pmtap_id id, enum pmtap_profile_record kind)
{
    struct pmtap_entry *entry = (struct pmtap_entry *)pmtap_shelf_entry(&catalog.own, id);
    return entry && entry->kind == kind ? entry : NULL;
}

const struct pmtap_metric_facts *pmtap_catalog_metric(pmtap_id id)
{
    const struct pmtap_entry *entry = pmtap_catalog_entry(id, PMTAP_PROFILE_METRIC);
    return entry ? (const void *)entry->bytes : NULL;
}

pmtap_id pmtap_catalog_end(void)
{
    return pmtap_load(&catalog.next_id);
}

PMTAP_COLD void pmtap_catalog_forget(void)
{
    catalog.mirror.text = NULL;
    for (pmtap_id id = 0; id < catalog.next_id; id++) {
        struct pmtap_entry *entry = (struct pmtap_entry *)pmtap_shelf_entry(&catalog.own, id);
        if (entry && entry->kind != PMTAP_PROFILE_STRING)
            entry->kind = 0;
    }
}

PMTAP_COLD bool pmtap_catalog_renew(uint32_t *max_names)
{
    if (!catalog.index)
        begin_early();
    struct pmtap_shelf old = catalog.own;
    pmtap_id end = catalog.next_id;
    *max_names = (uint32_t)pmtap_max(*max_names, pmtap_max(end, catalog.text_used / TEXT_PER_NAME));

    struct pmtap_shelf shelf = {NULL, NULL, pmtap_catalog_id_limit(*max_names),
                                pmtap_catalog_text_size(*max_names)};
    uint32_t index_size = 1;
    while (index_size < shelf.id_limit + shelf.id_limit / 2)
        index_size *= 2;
    size_t words = (size_t)index_size + shelf.id_limit;
    shelf.text = pmtap_memory_take(shelf.text_size + words * sizeof(uint32_t), true);
    if (!shelf.text)
        return false;
    shelf.offsets = (void *)(shelf.text + shelf.text_size);
    adopt(&shelf, shelf.offsets + shelf.id_limit, index_size);
    for (pmtap_id id = 0; id < end; id++) {
        const struct pmtap_entry *entry = pmtap_shelf_entry(&old, id);
        catalog.next_id = id;
        if (entry && entry->kind)
            insert(entry, entry->bytes);
    }
    catalog.next_id = end;
    return true;
}

PMTAP_COLD void pmtap_catalog_mirror(const struct pmtap_shelf *mirror)
{
    catalog.mirror = *mirror;
    memcpy(mirror->text, catalog.own.text, catalog.text_used);
    memcpy(mirror->offsets, catalog.own.offsets, catalog.next_id * sizeof *mirror->offsets);
}

PMTAP_COLD void pmtap_add_property(const char *prefix, const char *key, const char *value,
                                   size_t length)
{
    char name[128];
    uint8_t fields[sizeof name + PMTAP_NAME_MAX + 2 * PMTAP_FIELD_MAX];
    snprintf(name, sizeof name, "%s%s", prefix, key);
    uint8_t *end = pmtap_put_text(fields, name, strlen(name));
    end = pmtap_put_text(end, value, pmtap_min(length, PMTAP_NAME_MAX));
    pmtap_catalog_add(PMTAP_PROFILE_PROPERTY, fields, (size_t)(end - fields), false);
}
