/* Turns one dead process's arena into a recording file. Commands may do so at the same time: each
 * writes a whole file out of sight, and the first to name it wins. */
#ifndef PMTAP_RECOVER_FILE_H
#define PMTAP_RECOVER_FILE_H

#include "recover/dead_arena.h"

struct recovery {
    /* At most one of these; with neither, the file goes to the process's own output. */
    const char *directory;
    const char *found_file; /* the process's own file, or a copy, where a search found it */
    bool may_use_memory;    /* if no file can be written */

    /* Null if the process had finished its own file. In memory, it lasts as long as this process.
     */
    char *path;
    char *problem; /* a printable sentence, if the arena had to be kept */
};

/* Removes the arena, unless there is a problem. */
void recover_arena(const struct arena_file *arena, struct recovery *recovery);
void recovery_free(struct recovery *recovery);

/* The intact recovered file of that recording, at or beside `own_file`, which the caller frees; or
 * null.
 */
char *find_recovered(const char *own_file, const uint8_t *recording);

#endif
