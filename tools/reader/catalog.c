/* The search for recordings. It holds one descriptor at a time. */
#include "reader/catalog.h"

#include "reader/memory.h"
#include "reader/runs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define NAMED_FAILURES 10

struct search {
    struct catalog *catalog;
    struct names ids;   /* numbered as the catalog's recordings */
    struct names files; /* device and inode of all that was visited from one path */
    struct lines pending;
    size_t found, failures;
};

static void note_failure(struct search *search, const char *path, const char *why)
{
    if (++search->failures > NAMED_FAILURES)
        return;
    char *printable = text_printable(text_of(path));
    lines_add(&search->catalog->warnings, "cannot read %s: %s", printable, why);
    free(printable);
}

static bool is_first_visit(struct search *search, const struct stat *status)
{
    const uint64_t key[] = {status->st_dev, status->st_ino};
    size_t before = search->files.count;
    return names_add(&search->files, (struct text){(const char *)key, sizeof key}) > before;
}

static bool has_file(const struct recording *recording, const char *path)
{
    struct stat status, other;
    bool exists = recording->file_count && stat(path, &status) == 0;
    for (size_t i = 0; exists && i < recording->file_count; i++)
        if (stat(recording->files[i].path, &other) == 0 && other.st_dev == status.st_dev &&
            other.st_ino == status.st_ino)
            return true;
    return false;
}

static void add_file(struct search *search, const char *path, struct file_state state,
                     const struct profile *profile)
{
    struct catalog *catalog = search->catalog;
    uint32_t number = names_add(&search->ids, (struct text){(char *)state.id, sizeof state.id});
    if (number > catalog->count)
        (void)APPEND(catalog->recordings, catalog->count);
    struct recording *recording = &catalog->recordings[number - 1];
    if (!has_file(recording, path))
        recording_add_file(recording, path, state, profile);
    search->found++;
}

static const char *why_unusable(struct file_state state)
{
    if (state.header == HEADER_TOO_NEW)
        return "it was written by a newer pmtap";
    if (state.is_cut)
        return "the recording is truncated, and has no totals left";
    return state.is_damaged ? "the recording is damaged, and has no totals left"
                            : "the recording has no totals yet";
}

static void visit_file(struct search *search, const char *path, bool is_named)
{
    struct source source;
    int error = source_open(&source, path);
    if (error) {
        note_failure(search, path, strerror(error));
        return;
    }
    source.is_unlikely = !is_named && !has_recording_name(path);
    struct profile profile;
    struct file_state state = profile_load(&source, &profile);
    source_close(&source);
    if (state.has_id)
        add_file(search, path, state, &profile);
    else if (state.header != HEADER_FOREIGN)
        note_failure(search, path, why_unusable(state));
    else if (!is_named && has_recording_name(path))
        note_failure(search, path, source.size ? "no part of a recording is in it" : "it is empty");
    profile_free(&profile);
}

static int in_reverse(const void *a, const void *b)
{
    return strcmp(*(char *const *)b, *(char *const *)a);
}

/* Not a file that the command is still writing. */
static bool is_worth_a_visit(const char *name)
{
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
           strncmp(name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) != 0;
}

static void visit_directory(struct search *search, const char *path)
{
    DIR *directory = opendir(path);
    if (!directory) {
        note_failure(search, path, strerror(errno));
        return;
    }
    struct lines *pending = &search->pending;
    size_t before = pending->count;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
        if (is_worth_a_visit(entry->d_name))
            lines_add(pending, "%s%s%s", path, slash, entry->d_name);
    if (errno)
        note_failure(search, path, strerror(errno));
    closedir(directory);
    array_sort(pending->items + before, pending->count - before, sizeof(char *), in_reverse);
}

/* A link back up would pull in the neighbours of the directory that was asked for. */
static void exclude_ancestors(struct search *search, const char *root)
{
    char *path = realpath(root, NULL);
    struct stat status;
    for (char *slash; path && path[1] && (slash = strrchr(path, '/'));) {
        slash[slash == path] = '\0';
        if (stat(path, &status) == 0)
            is_first_visit(search, &status);
    }
    free(path);
}

static void walk(struct search *search, const char *root)
{
    lines_add(&search->pending, "%s", root);
    while (search->pending.count) {
        char *path = search->pending.items[--search->pending.count];
        struct stat status;
        bool is_named = strcmp(path, root) == 0;
        bool is_expected = !is_named && has_recording_name(path);
        if (stat(path, &status) != 0) {
            if ((errno != ENOENT && errno != ELOOP) || is_expected)
                note_failure(search, path, strerror(errno));
        } else if (S_ISDIR(status.st_mode)) {
            if (is_first_visit(search, &status))
                visit_directory(search, path);
        } else if (S_ISREG(status.st_mode)) {
            if (is_first_visit(search, &status))
                visit_file(search, path, is_named);
        } else if (is_expected) {
            note_failure(search, path, "it is not a regular file");
        }
        free(path);
    }
}

/* Returns null, or a sentence that says why the path is of no use. */
static char *search_path(struct search *search, const char *path)
{
    char *name = text_printable(text_of(path)), *error = NULL;
    size_t before = search->found + search->failures;
    struct stat status;
    if (stat(path, &status) != 0) {
        error = errno == ENOENT ? string_format("%s does not exist", *name ? name : "''")
                                : string_format("cannot read %s: %s", name, strerror(errno));
        free(name);
        return error;
    }
    if (S_ISDIR(status.st_mode))
        exclude_ancestors(search, path);
    walk(search, path);
    names_free(&search->files);
    if (search->found + search->failures > before)
        error = NULL;
    else if (S_ISDIR(status.st_mode))
        error = string_format("there are no pmtap recordings in %s", name);
    else if (!S_ISREG(status.st_mode))
        error = string_format("%s is neither a file nor a directory", name);
    else
        error = string_format("%s is %s", name, status.st_size ? "not a pmtap recording" : "empty");
    free(name);
    return error;
}

static void drop_those_without_profile(struct search *search)
{
    struct catalog *catalog = search->catalog;
    size_t kept = 0;
    for (size_t i = 0; i < catalog->count; i++) {
        struct recording *recording = &catalog->recordings[i];
        if (recording_has_profile(recording)) {
            catalog->recordings[kept++] = *recording;
            continue;
        }
        note_failure(search, recording->files->path, why_unusable(recording->files->state));
        recording_free(recording);
    }
    catalog->count = kept;
}

bool catalog_open(struct catalog *catalog, char *const *paths, size_t path_count)
{
    *catalog = (struct catalog){0};
    struct search search = {.catalog = catalog};
    struct lines *warnings = &catalog->warnings;
    for (size_t i = 0; i < path_count && !catalog->error; i++) {
        char *error = search_path(&search, paths[i]);
        /* A shell pattern also matches logs; only a missing path is surely a mistake. */
        struct stat status;
        if (error && path_count > 1 && stat(paths[i], &status) == 0) {
            if (++search.failures <= NAMED_FAILURES)
                lines_add(warnings, "%s", error);
            free(error);
        } else {
            catalog->error = error;
        }
    }
    drop_those_without_profile(&search);
    if (search.failures > NAMED_FAILURES)
        lines_add(warnings, "%zu more paths could not be used", search.failures - NAMED_FAILURES);
    if (!catalog->error && !catalog->count)
        catalog->error = string_format("%s", warnings->count ? *warnings->items : "no path given");
    names_free(&search.ids);
    lines_free(&search.pending);
    if (!catalog->error)
        group_runs(catalog);
    return !catalog->error;
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->run_count; i++)
        run_free(&catalog->runs[i]);
    for (size_t i = 0; i < catalog->count; i++)
        recording_free(&catalog->recordings[i]);
    free(catalog->runs);
    free(catalog->recordings);
    free(catalog->error);
    lines_free(&catalog->warnings);
    *catalog = (struct catalog){0};
}
