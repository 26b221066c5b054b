/* Finds the dead arenas that belong to some recordings, and recovers them. */
#ifndef PMTAP_RECOVER_SEARCH_H
#define PMTAP_RECOVER_SEARCH_H

#include "reader/catalog.h"
#include "recover/file.h"

struct recovery_search {
    const char *directory; /* as in struct recovery */
    bool may_use_memory;

    struct names tried; /* recording ids */
    struct lines files; /* recovered, by this command or lately by another */
    struct lines problems;
    size_t alive, elsewhere;
    bool is_stale; /* a catalog that was opened before lacks something */
};

/* Recovers the arena at `path` if it is this user's and its process is dead. */
void search_arena(struct recovery_search *search, const char *path);

/* Opens a catalog of `paths`, as catalog_open, and then recovers the arenas that its recordings
 * name, and those in `arenas` whose output is below one of `paths`. */
void search_paths(struct recovery_search *search, struct catalog *catalog, char *const *paths,
                  size_t path_count, const struct lines *arenas);

void search_free(struct recovery_search *search);

#endif
