/* Memory for the arena: a locked file if there is room for one, so that a kill loses nothing. */
#ifndef PMTAP_ARENA_FILE_H
#define PMTAP_ARENA_FILE_H

#include "arena.h"

struct pmtap_arena_file {
    char path[PMTAP_PATH_SIZE]; /* empty: there is no file */
    int descriptor;
    bool is_named, is_locked;
};

/* Maps zeroed and touched memory, or returns null. Warns if it has to settle for less than a whole
 * file. `directory` may be null, for no file. */
void *pmtap_arena_map(struct pmtap_arena_file *file, const struct pmtap_arena *measured,
                      const char *directory, const char *id);

/* Once the header is whole: names the file and closes it. The lock lasts with the mapping. */
void pmtap_arena_publish(struct pmtap_arena_file *file);

/* A private mapping on which a call can end, or null. It has the call trees and the list of blocks;
 * names, files and the pool are empty. */
void *pmtap_arena_copy(const struct pmtap_arena *arena);

#endif
