/* Tables of files and their totals. They only grow, and take no lock. */
#ifndef PMTAP_IO_FILES_H
#define PMTAP_IO_FILES_H

#include <pmtap_hook.h>
#include <stdatomic.h>
#include <stdbool.h>

struct files {
    char *memory; /* starts as zeros; its first file is (other) */
    uint32_t size, limit;
    _Atomic uint32_t *index; /* offsets by hash; the number of cells is files_index_size */
    uint32_t index_mask;
    _Atomic uint32_t count, used;
};

uint32_t files_index_size(uint32_t limit);

/* Makes (other), for which there must be room. */
void files_start(struct files *files, void *memory, uint32_t size, uint32_t limit,
                 _Atomic uint32_t *index);

/* Null if the table does not have it. */
pmtap_file *files_find(const struct files *files, const char *path);

/* (other) if there is no room. */
pmtap_file *files_add(struct files *files, const char *path);

/* For what is no file, and so is not held to the limit. */
pmtap_file *files_add_note(struct files *files, const char *name);

static inline pmtap_file *files_other(const struct files *files)
{
    return (pmtap_file *)files->memory;
}

static inline bool files_hold(const struct files *files, const pmtap_file *file)
{
    return (uintptr_t)file - (uintptr_t)files->memory < files->size;
}

#endif
