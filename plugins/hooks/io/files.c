#include "files.h"

#include <string.h>

#define SCATTER UINT64_C(0x9e3779b97f4a7c15)
#define OTHER_NAME "(other)"

enum { NOTE_ROOM = sizeof(pmtap_file) + 16 };

uint32_t files_index_size(uint32_t limit)
{
    uint32_t size = 4;
    while (size < 2 * limit)
        size *= 2;
    return size;
}

static uint32_t hash_of(const char *path, size_t length)
{
    uint64_t hash = length, word;
    for (; length >= sizeof word; length -= sizeof word, path += sizeof word) {
        memcpy(&word, path, sizeof word);
        hash = (hash ^ word) * SCATTER;
        hash ^= hash >> 32;
    }
    for (word = 0; length; length--)
        word = word << 8 | (uint8_t)*path++;
    hash = (hash * SCATTER ^ word) * SCATTER;
    return (uint32_t)((hash ^ hash >> 29) * SCATTER >> 32);
}

static size_t size_of(uint64_t path_length)
{
    return sizeof(pmtap_file) + (path_length + 7) / 8 * 8;
}

/* Setting the length is what takes the place, so a kill leaves no hole among the files. */
static pmtap_file *claim(struct files *files, const char *path, size_t length, size_t spare)
{
    for (size_t offset = files->used; offset + size_of(length) + spare <= files->size;) {
        pmtap_file *file = (pmtap_file *)(files->memory + offset);
        uint64_t taken = 0;
        if (__atomic_compare_exchange_n(&file->path_length, &taken, length, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
            memcpy(file + 1, path, length);
            files->used = (uint32_t)(offset + size_of(length));
            return file;
        }
        offset += size_of(taken);
    }
    return NULL;
}

void files_start(struct files *files, void *memory, uint32_t size, uint32_t limit,
                 _Atomic uint32_t *index)
{
    files->memory = memory;
    files->size = size;
    files->limit = limit;
    files->index = index;
    files->index_mask = files_index_size(limit) - 1;
    claim(files, OTHER_NAME, strlen(OTHER_NAME), 0);
}

/* Probes from `place` for the path; otherwise leaves `place` at a vacancy. */
static pmtap_file *probe(const struct files *files, const char *path, size_t length,
                         uint32_t *place)
{
    for (uint32_t offset; (offset = files->index[ *place &= files->index_mask]); ++*place) {
        pmtap_file *file = (pmtap_file *)(files->memory + offset);
        if (file->path_length == length && memcmp(file + 1, path, length) == 0)
            return file;
    }
    return NULL;
}

pmtap_file *files_find(const struct files *files, const char *path)
{
    size_t length = strlen(path);
    uint32_t place = hash_of(path, length);
    return probe(files, path, length, &place);
}

/* Of two threads that add one path, the loser leaves a file without totals. */
static pmtap_file *insert(struct files *files, const char *path, size_t spare)
{
    size_t length = strlen(path);
    pmtap_file *file = claim(files, path, length, spare);
    for (uint32_t place = hash_of(path, length); file;) {
        pmtap_file *rival = probe(files, path, length, &place);
        uint32_t vacant = 0, offset = (uint32_t)((char *)file - files->memory);
        if (rival || atomic_compare_exchange_strong(&files->index[place], &vacant, offset))
            return rival ? rival : file;
    }
    return files_other(files);
}

pmtap_file *files_add(struct files *files, const char *path)
{
    if (files->count >= files->limit || files->count++ >= files->limit)
        return files_other(files);
    return insert(files, path, NOTE_ROOM);
}

pmtap_file *files_add_note(struct files *files, const char *name)
{
    pmtap_file *note = files_find(files, name);
    return note ? note : insert(files, name, 0);
}
