#include "recover/recovered.h"

#include "recover/search.h"

#include <unistd.h>

/* Where nothing could be written, a path may hold no recording of its own, or not even exist. */
static void reopen(struct catalog *catalog, char *const *paths, size_t path_count,
                   const struct recovery_search *search)
{
    struct lines all = {0};
    bool has_memory = search->problems.count && search->files.count;
    for (size_t i = 0; i < path_count; i++)
        if (!has_memory || access(paths[i], F_OK) == 0)
            lines_add(&all, "%s", paths[i]);
    for (size_t i = 0; i < search->files.count; i++)
        lines_add(&all, "%s", search->files.items[i]);
    catalog_free(catalog);
    catalog_open(catalog, all.items, all.count);
    lines_free(&all);
}

bool catalog_open_recovered(struct catalog *catalog, char *const *paths, size_t path_count)
{
    enum { NAMED_PROBLEMS = 3 };
    struct recovery_search search = {.may_use_memory = true};
    struct lines arenas = {0};
    arena_list(arena_directory(), &arenas);
    search_paths(&search, catalog, paths, path_count, &arenas);
    if (search.is_stale)
        reopen(catalog, paths, path_count, &search);

    const struct lines *problems = &search.problems;
    for (size_t i = 0; i < problems->count && i < NAMED_PROBLEMS; i++)
        lines_add(&catalog->warnings, "%s", problems->items[i]);
    if (problems->count > NAMED_PROBLEMS)
        lines_add(&catalog->warnings, "%zu more arenas were kept; pmtap recover lists them",
                  problems->count - NAMED_PROBLEMS);
    if (problems->count && catalog->error)
        string_append(&catalog->error, "; %s", *problems->items);
    lines_free(&arenas);
    search_free(&search);
    return !catalog->error;
}
