/* This user's arena files, and whether their processes live. */
#ifndef PMTAP_RECOVER_DEAD_ARENA_H
#define PMTAP_RECOVER_DEAD_ARENA_H

#include "arena.h"
#include "reader/text.h"

struct arena_file {
    const char *path;
    int descriptor;
    size_t size;
    struct pmtap_arena_header header; /* only the frozen part; its texts are terminated */
};

enum arena_state {
    ARENA_DEAD,
    ARENA_ALIVE,
    ARENA_GONE,     /* removed since it was opened: its process or another command has finished */
    ARENA_ELSEWHERE /* of another machine or container, and no lock can tell whether it lives */
};

/* The arena_dir setting of this environment; null if it is none. */
const char *arena_directory(void);

/* Adds the paths that are named like an arena. `directory` may be null. Returns 0 or an errno
 * value. */
int arena_list(const char *directory, struct lines *paths);

/* False, with nothing to close, unless it is an arena that belongs to this user. */
bool arena_open(struct arena_file *arena, const char *path);
void arena_close(struct arena_file *arena);

enum arena_state arena_state(const struct arena_file *arena);

/* Whether the file vanishes with the machine. */
bool arena_is_in_memory(const struct arena_file *arena);

/* The file that its process wrote, or would have, which the caller frees. Null if it is damaged. */
char *arena_own_file(const struct arena_file *arena);

/* Whether its output is that path or below it, even if neither exists. */
bool arena_writes_below(const struct arena_file *arena, const char *path);

/* Removes a file whose process was killed before it had written the header. */
void arena_remove_if_stillborn(const char *path);

#endif
