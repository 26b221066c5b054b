/* pmtap recover: saves what killed processes left in their arenas. */
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/recover_search.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "Usage: pmtap recover [OPTION]... [PATH]...\n"
    "Saves what your killed processes left on this machine, and lists the files it wrote.\n"
    "With a PATH, only for the recordings at or below it, or the arena file that it is.\n\n"
    "  -o, --output DIR   write to DIR, and not to each process's own output directory\n"
    "  --arena-dir DIR    look in DIR, and not in the arena_dir setting (/dev/shm)\n";

enum { ARENA_DIR = 256 };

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

static int recover(struct recovery_search *search, const char *chosen_directory, char **paths)
{
    const char *directory = chosen_directory ? chosen_directory : arena_directory();
    struct lines arenas = {0};
    int error = arena_list(directory, &arenas);
    if (error && (chosen_directory || error != ENOENT))
        return cli_fail("cannot read %s: %s", directory, strerror(error));
    for (size_t i = 0; !*paths && i < arenas.count; i++) {
        search_arena(search, arenas.items[i]);
        arena_remove_if_stillborn(arenas.items[i]);
    }
    for (; *paths; paths++)
        search_path(search, *paths, &arenas);
    int status = tell(search);
    lines_free(&arenas);
    search_free(search);
    return status;
}

int command_recover(int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"arena-dir", required_argument, NULL, ARENA_DIR},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct recovery_search search = {0};
    const char *directory = NULL;
    for (int option; (option = cli_next_option(argc, argv, ":o:h", options)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return STATUS_OK;
        }
        if (option == '?')
            return STATUS_MISUSE;
        if (!*optarg)
            return cli_misuse("recover", "a directory's name cannot be empty");
        *(option == 'o' ? &search.directory : &directory) = optarg;
    }
    return recover(&search, directory, argv + optind);
}
