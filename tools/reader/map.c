#include "reader/map.h"

#include "reader/memory.h"

#include <stdlib.h>

static struct map_entry *place_of(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 29) * 0x9e3779b97f4a7c15u;
    for (size_t at = mixed >> 32;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->value || entry->key == key)
            return entry;
    }
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? place_of(map, key)->value : 0;
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = allocate(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value)
            *place_of(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
    if (2 * map->count >= map->capacity)
        grow(map);
    struct map_entry *entry = place_of(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

/* Texts whose hashes collide take the following keys. Leaves `key` at the first free one. */
static uint32_t look_up(const struct names *names, struct text text, uint64_t *key)
{
    *key = 0xcbf29ce484222325u;
    for (size_t i = 0; i < text.length; i++)
        *key = (*key ^ (uint8_t)text.bytes[i]) * 0x100000001b3u;
    for (;; ++*key) {
        uint32_t number = map_get(&names->by_hash, *key);
        if (!number || text_equal(names_text(names, number), text))
            return number;
    }
}

uint32_t names_find(const struct names *names, struct text text)
{
    uint64_t key;
    return look_up(names, text, &key);
}

uint32_t names_add(struct names *names, struct text text)
{
    uint64_t key;
    uint32_t number = look_up(names, text, &key);
    if (number)
        return number;
    *APPEND(names->texts, names->count) = text_copy(text);
    map_set(&names->by_hash, key, (uint32_t)names->count);
    return (uint32_t)names->count;
}

uint32_t names_add_joined(struct names *names, struct text first, char separator,
                          struct text second)
{
    struct text both = text_joined(first, separator, second);
    uint32_t number = names_add(names, both);
    text_free(both);
    return number;
}

struct text names_text(const struct names *names, uint32_t number)
{
    return number ? names->texts[number - 1] : text_of("");
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        text_free(names->texts[i]);
    free(names->texts);
    map_free(&names->by_hash);
    *names = (struct names){0};
}
