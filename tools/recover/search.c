#include "recover/search.h"

#include "reader/progress.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_first_try(struct recovery_search *search, const uint8_t *recording)
{
    size_t before = search->tried.count;
    return names_add(&search->tried,
                     (struct text){(const char *)recording, PMTAP_RECORDING_ID_SIZE}) > before;
}

static void add_file(struct recovery_search *search, const char *path)
{
    if (!path)
        return;
    lines_add(&search->files, "%s", path);
    search->is_stale = true;
}

/* False if the arena was gone. */
static bool try_arena(struct recovery_search *search, const struct arena_file *arena,
                      const char *found_file)
{
    if (!is_first_try(search, arena->header.recording))
        return true;
    enum arena_state state = arena_state(arena);
    search->alive += state == ARENA_ALIVE;
    search->elsewhere += state == ARENA_ELSEWHERE;
    if (state != ARENA_DEAD)
        return state != ARENA_GONE;
    struct recovery recovery = {.directory = search->directory,
                                .found_file = found_file,
                                .may_use_memory = search->may_use_memory};
    recover_arena(arena, &recovery);
    add_file(search, recovery.path);
    if (recovery.problem)
        lines_add(&search->problems, "%s", recovery.problem);
    else
        search->is_stale = true;
    recovery_free(&recovery);
    return true;
}

void search_arena(struct recovery_search *search, const char *path)
{
    struct arena_file arena;
    bool is_there = arena_open(&arena, path);
    if (is_there) {
        is_there = try_arena(search, &arena, NULL);
        arena_close(&arena);
    }
    search->is_stale |= !is_there;
}

/* By id, which still holds after the directory has moved, whatever arena_dir was. */
static void search_recording(struct recovery_search *search, const struct recording *recording)
{
    const uint8_t *id = recording->process.recording;
    const char *file = recording->files->path;
    struct arena_file arena;
    bool is_there = arena_open(&arena, recording->arena.bytes);
    if (is_there) {
        is_there = memcmp(arena.header.recording, id, PMTAP_RECORDING_ID_SIZE) == 0 &&
                   try_arena(search, &arena, file);
        arena_close(&arena);
    }
    /* Another command has just recovered it, or the user named only the first of its files. */
    if (!is_there && search->may_use_memory &&
        recording->process.ending == PMTAP_ENDING_CHECKPOINT) {
        char *recovered = find_recovered(file, id);
        add_file(search, recovered);
        free(recovered);
    }
}

/* By output directory, because a process may die before it has written anything there. Resolving
 * a path can hang, so that is left until the process is known to be dead. */
static bool belongs_to(const char *path, char *const *paths, size_t path_count)
{
    struct arena_file arena;
    if (!arena_open(&arena, path))
        return false;
    bool is_dead = arena_state(&arena) == ARENA_DEAD, is_below = false;
    for (size_t i = 0; is_dead && !is_below && i < path_count; i++)
        is_below = arena_writes_below(&arena, paths[i]);
    arena_close(&arena);
    return is_below;
}

void search_paths(struct recovery_search *search, struct catalog *catalog, char *const *paths,
                  size_t path_count, const struct lines *arenas)
{
    /* Before the catalog, or both could miss what another command recovers in between. */
    struct lines dead = {0};
    for (size_t i = 0; i < arenas->count; i++)
        if (belongs_to(arenas->items[i], paths, path_count))
            lines_add(&dead, "%s", arenas->items[i]);

    catalog_open(catalog, paths, path_count);
    progress_begin("recovering", catalog->count + dead.count);
    for (size_t i = 0; i < catalog->count; i++) {
        if (catalog->recordings[i].ended != ENDED_CLEAN)
            search_recording(search, &catalog->recordings[i]);
        progress_advance(1);
    }
    for (size_t i = 0; i < dead.count; i++) {
        search_arena(search, dead.items[i]);
        progress_advance(1);
    }
    progress_end();
    lines_free(&dead);
}

void search_free(struct recovery_search *search)
{
    names_free(&search->tried);
    lines_free(&search->files);
    lines_free(&search->problems);
}
