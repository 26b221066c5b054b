/* pmtap recover: saves what killed processes left in their arenas. */
#include "cli/commands.h"
#include "reader/progress.h"
#include "recover/search.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_arena(const char *path)
{
    struct arena_file arena;
    if (!arena_open(&arena, path))
        return false;
    arena_close(&arena);
    return true;
}

static void search_path(struct recovery_search *search, char *path, const struct lines *arenas)
{
    if (is_arena(path)) {
        search_arena(search, path);
        return;
    }
    struct catalog catalog;
    size_t tried = search->tried.count;
    search_paths(search, &catalog, &path, 1, arenas);
    if (catalog.error && search->tried.count == tried && !search->is_stale)
        lines_add(&search->problems, "%s", catalog.error);
    catalog_free(&catalog);
}

static int tell(const struct recovery_search *search)
{
    for (size_t i = 0; i < search->files.count; i++) {
        char *path = text_printable(text_of(search->files.items[i]));
        puts(path);
        free(path);
    }
    for (size_t i = 0; i < search->problems.count; i++)
        cli_fail("%s", search->problems.items[i]);
    if (search->alive)
        fprintf(stderr, "pmtap: left alone %zu running process%s\n", search->alive,
                search->alive == 1 ? "" : "es");
    if (search->elsewhere)
        fprintf(stderr,
                "pmtap: left alone %zu arena%s of another machine or container; run pmtap recover "
                "there\n",
                search->elsewhere, search->elsewhere == 1 ? "" : "s");
    if (!search->files.count && !search->problems.count)
        fputs("pmtap: there is nothing to recover\n", stderr);
    return search->problems.count ? STATUS_FAILED : STATUS_OK;
}

static void search_all(struct recovery_search *search, const struct lines *arenas)
{
    progress_begin("recovering", arenas->count);
    for (size_t i = 0; i < arenas->count; i++) {
        search_arena(search, arenas->items[i]);
        arena_remove_if_stillborn(arenas->items[i]);
        progress_advance(1);
    }
    progress_end();
}

static int recover(const struct arguments *arguments)
{
    const char *chosen_directory = option_value(arguments, "arena-dir");
    const char *directory = chosen_directory ? chosen_directory : arena_directory();
    struct lines arenas = {0};
    int error = arena_list(directory, &arenas);
    if (error && (chosen_directory || error != ENOENT))
        return cli_fail("cannot read %s: %s", directory, strerror(error));
    struct recovery_search search = {.directory = option_value(arguments, "output")};
    if (!arguments->operand_count)
        search_all(&search, &arenas);
    for (size_t i = 0; i < arguments->operand_count; i++)
        search_path(&search, arguments->operands[i], &arenas);
    int status = tell(&search);
    lines_free(&arenas);
    search_free(&search);
    return status;
}

static const struct command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "write to DIR, and not to each process's own output directory"},
    {.name = "arena-dir",
     .value = "DIR",
     .help = "look in DIR, and not in the arena_dir setting (/dev/shm)"},
    {0},
};

static const struct command_example examples[] = {
    {"All that is left on this machine:", "pmtap recover"},
    {"One directory's processes, when its disk is full:", "pmtap recover -o rescued pmtap-out"},
    {0},
};

const struct command recover_command = {
    .name = "recover",
    .summary = "save what killed processes left behind",
    .synopses = WORDS("[OPTION]... [PATH]..."),
    .description =
        "Saves what your killed processes left on this machine, and lists the files it wrote. With "
        "a PATH, only for the recordings at or below it, or the arena file that it is.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_PATHS,
    .shows_progress = true,
    .run = recover,
};
