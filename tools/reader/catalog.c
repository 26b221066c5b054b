/* The search for recordings: first a walk over all paths, then a look into the files that it found.
 * It holds one descriptor at a time. */
#include "reader/catalog.h"

#include "reader/memory.h"
#include "reader/progress.h"
#include "reader/runs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#define NAMED_FAILURES 10

/* A path that the walk could not use. */
struct obstacle {
    size_t place; /* the number of sightings before it */
    char *path, *why;
};

struct progress {
    size_t sightings, obstacles;
};

struct search {
    struct catalog *catalog;
    struct sighting *sightings;
    struct obstacle *obstacles;
    struct progress walked, taken;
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

static void note_obstacle(struct search *search, const char *path, const char *why)
{
    *APPEND(search->obstacles, search->walked.obstacles) = (struct obstacle){
        search->walked.sightings, string_format("%s", path), string_format("%s", why)};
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

static void add_file(struct search *search, struct sighting *sighting)
{
    struct catalog *catalog = search->catalog;
    struct text id = {(const char *)sighting->state.id, sizeof sighting->state.id};
    uint32_t number = names_add(&search->ids, id);
    if (number > catalog->count)
        (void)APPEND(catalog->recordings, catalog->count);
    struct recording *recording = &catalog->recordings[number - 1];
    if (!has_file(recording, sighting->path))
        recording_absorb(recording, &sighting->alone);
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

void sighting_identify(struct sighting *sighting)
{
    struct source source;
    sighting->error = source_open(&source, sighting->path);
    if (sighting->error)
        return;
    source.is_unlikely = !sighting->is_named && !has_recording_name(sighting->path);
    sighting->is_empty = !source.size;
    struct profile profile;
    sighting->state = profile_load(&source, &profile);
    source_close(&source);
    if (sighting->state.has_id)
        sighting->alone = recording_of_file(sighting->path, sighting->state, &profile);
    profile_free(&profile);
}

void sighting_free(struct sighting *sighting)
{
    free(sighting->path);
    recording_free(&sighting->alone);
}

static void identify_each(struct sighting *sightings, size_t count)
{
    progress_begin("finding recordings", count);
    for (size_t i = 0; i < count; i++) {
        sighting_identify(&sightings[i]);
        progress_advance(1);
    }
    progress_end();
}

static void (*identify_all)(struct sighting *sightings, size_t count) = identify_each;

void catalog_delegate(void (*identify)(struct sighting *sightings, size_t count))
{
    identify_all = identify;
}

static void take_sighting(struct search *search, struct sighting *sighting)
{
    const char *path = sighting->path;
    if (sighting->error)
        note_failure(search, path, strerror(sighting->error));
    else if (sighting->state.has_id)
        add_file(search, sighting);
    else if (sighting->state.header != HEADER_FOREIGN)
        note_failure(search, path, why_unusable(sighting->state));
    else if (!sighting->is_named && has_recording_name(path))
        note_failure(search, path,
                     sighting->is_empty ? "it is empty" : "no part of a recording is in it");
    sighting_free(sighting);
}

/* In the order of the walk. */
static void take_up_to(struct search *search, struct progress end)
{
    struct progress *taken = &search->taken;
    while (taken->sightings < end.sightings || taken->obstacles < end.obstacles) {
        if (taken->obstacles == end.obstacles ||
            search->obstacles[taken->obstacles].place > taken->sightings) {
            take_sighting(search, &search->sightings[taken->sightings++]);
            continue;
        }
        struct obstacle *obstacle = &search->obstacles[taken->obstacles++];
        note_failure(search, obstacle->path, obstacle->why);
        free(obstacle->path);
        free(obstacle->why);
    }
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
        note_obstacle(search, path, strerror(errno));
        return;
    }
    struct lines *pending = &search->pending;
    size_t before = pending->count;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));)
        if (is_worth_a_visit(entry->d_name))
            lines_add(pending, "%s%s%s", path, slash, entry->d_name);
    if (errno)
        note_obstacle(search, path, strerror(errno));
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
                note_obstacle(search, path, strerror(errno));
        } else if (S_ISDIR(status.st_mode)) {
            if (is_first_visit(search, &status))
                visit_directory(search, path);
        } else if (S_ISREG(status.st_mode)) {
            if (is_first_visit(search, &status))
                *APPEND(search->sightings, search->walked.sightings) = (struct sighting){
                    string_format("%s", path), status.st_ino, .is_named = is_named};
        } else if (is_expected) {
            note_obstacle(search, path, "it is not a regular file");
        }
        free(path);
    }
}

/* A path that the user gave. */
struct root {
    mode_t mode;
    bool is_empty;
    struct progress end;
};

/* Returns null, or a sentence that says why the path cannot be walked. */
static char *walk_root(struct search *search, const char *path, struct root *root)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        int error = errno;
        char *name = text_printable(text_of(path));
        char *why = error == ENOENT ? string_format("%s does not exist", *name ? name : "''")
                                    : string_format("cannot read %s: %s", name, strerror(error));
        free(name);
        return why;
    }
    if (S_ISDIR(status.st_mode))
        exclude_ancestors(search, path);
    walk(search, path);
    names_free(&search->files);
    *root = (struct root){status.st_mode, !status.st_size, search->walked};
    return NULL;
}

/* Returns null, or a sentence that says why the path is of no use. */
static char *take_root(struct search *search, const char *path, struct root root)
{
    size_t before = search->found + search->failures;
    take_up_to(search, root.end);
    if (search->found + search->failures > before)
        return NULL;
    char *name = text_printable(text_of(path)), *error;
    if (S_ISDIR(root.mode))
        error = string_format("there are no pmtap recordings in %s", name);
    else if (!S_ISREG(root.mode))
        error = string_format("%s is neither a file nor a directory", name);
    else
        error = string_format("%s is %s", name, root.is_empty ? "empty" : "not a pmtap recording");
    free(name);
    return error;
}

static void search_all(struct search *search, char *const *paths, size_t path_count)
{
    struct catalog *catalog = search->catalog;
    struct root *roots = allocate(path_count, sizeof *roots);
    size_t walked = 0;
    while (walked < path_count &&
           !(catalog->error = walk_root(search, paths[walked], &roots[walked])))
        walked++;
    identify_all(search->sightings, search->walked.sightings);
    for (size_t i = 0; i < walked; i++) {
        char *error = take_root(search, paths[i], roots[i]);
        if (path_count == 1) {
            catalog->error = error;
            break;
        }
        /* A shell pattern also matches logs; only a missing path is surely a mistake. */
        if (error && ++search->failures <= NAMED_FAILURES)
            lines_add(&catalog->warnings, "%s", error);
        free(error);
    }
    free(roots);
    free(search->sightings);
    free(search->obstacles);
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
    search_all(&search, paths, path_count);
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
