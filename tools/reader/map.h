/* Hash tables. A zeroed one is empty. */
#ifndef PMTAP_READER_MAP_H
#define PMTAP_READER_MAP_H

#include "reader/text.h"

/* From any number to a number other than 0. */
struct map {
    struct map_entry {
        uint64_t key;
        uint32_t value;
    } * entries;
    size_t capacity, count;
};

/* 0 if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t value);
void map_free(struct map *map);

static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

/* Numbers distinct texts from 1, in order of arrival, and keeps a terminated copy of each. */
struct names {
    struct text *texts;
    size_t count;
    struct map by_hash;
};

uint32_t names_add(struct names *names, struct text text);
uint32_t names_add_joined(struct names *names, struct text first, char separator,
                          struct text second);
uint32_t names_find(const struct names *names, struct text text);   /* 0 if absent */
struct text names_text(const struct names *names, uint32_t number); /* empty for 0 */
void names_free(struct names *names);

#endif
