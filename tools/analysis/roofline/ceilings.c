/* Finds files of ceilings, chooses one for a host, and scales it to a number of cores. */
#include "analysis/roofline/ceilings.h"

#include "reader/map.h"
#include "reader/memory.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

const char *ceiling_name(enum ceiling kind)
{
    static const char *const names[] = {"double", "single", "L1", "L2", "L3", "memory"};
    return names[kind];
}

const char *ceiling_unit(enum ceiling kind)
{
    return kind <= CEILING_SINGLE ? "FLOP/s" : "B/s";
}

void ceilings_free(struct ceilings *ceilings)
{
    for (size_t i = 0; i < ceilings->set_count; i++)
        for (int kind = 0; kind < CEILING_KINDS; kind++)
            free(ceilings->sets[i].reasons[kind]);
    free(ceilings->sets);
    free(ceilings->path);
    free(ceilings->model);
    free(ceilings->host);
    free(ceilings->date);
    free(ceilings->vectors);
    free(ceilings->measured_by);
    lines_free(&ceilings->warnings);
    *ceilings = (struct ceilings){0};
}

/* More cores reach at most their multiple of what fewer do, and fewer at most what more do. */
struct ceiling_value ceilings_at(const struct ceilings *ceilings, enum ceiling kind, uint32_t cores)
{
    const struct ceiling_set *fewer = NULL, *more = NULL;
    const char *reason = "the file of ceilings has none";
    cores = cores ? cores : 1;
    for (size_t i = 0; i < ceilings->set_count && !more; i++) {
        const struct ceiling_set *set = &ceilings->sets[i];
        if (!set->values[kind])
            reason = set->reasons[kind] && *set->reasons[kind] ? set->reasons[kind] : reason;
        else if (set->cores == cores)
            return (struct ceiling_value){.value = set->values[kind]};
        else
            *(set->cores < cores ? &fewer : &more) = set;
    }
    if (!fewer && !more)
        return (struct ceiling_value){.reason = reason};
    double value = more ? more->values[kind] : INFINITY;
    if (fewer)
        value = fmin(value, fewer->values[kind] * cores / fewer->cores);
    else if (kind < CEILING_L3) /* Each core has its own. */
        value = value * cores / more->cores;
    return (struct ceiling_value){.value = value, .is_estimated = true};
}

static char *shelve(struct ceilings_shelf *shelf, const char *path)
{
    struct ceilings ceilings;
    char *error = ceilings_read(&ceilings, path);
    if (error)
        ceilings_free(&ceilings);
    else
        *APPEND(shelf->items, shelf->count) = ceilings;
    return error;
}

char *ceilings_shelf_add(struct ceilings_shelf *shelf, const char *path)
{
    shelf->is_named = true;
    return shelve(shelf, path);
}

void ceilings_shelf_free(struct ceilings_shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        ceilings_free(&shelf->items[i]);
    free(shelf->items);
    *shelf = (struct ceilings_shelf){0};
}

struct search {
    struct ceilings_shelf *shelf;
    struct names paths; /* that need no further look */
    struct names files; /* device and inode of those that had one */
    struct lines *warnings;
};

static bool is_new(struct names *names, struct text name)
{
    const size_t before = names->count;
    return names_add(names, name) > before;
}

static bool is_first_visit(struct search *search, const char *path)
{
    struct stat status;
    if (!is_new(&search->paths, text_of(path)) || stat(path, &status) != 0)
        return false;
    const uint64_t key[] = {status.st_dev, status.st_ino};
    return is_new(&search->files, (struct text){(const char *)key, sizeof key});
}

static void look_at_file(struct search *search, const char *path)
{
    char *error = is_ceilings_file(path) ? shelve(search->shelf, path) : NULL;
    if (error)
        lines_add(search->warnings, "these ceilings are not used: %s", error);
    free(error);
}

static int is_whole(const struct dirent *entry)
{
    return entry->d_type != DT_DIR &&
           strncmp(entry->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) != 0;
}

/* An empty path is the working directory. */
static void look_at(struct search *search, const char *path)
{
    if (!is_first_visit(search, *path ? path : "."))
        return;
    struct dirent **entries;
    const int count = scandir(*path ? path : ".", &entries, is_whole, alphasort);
    if (count < 0) {
        look_at_file(search, path);
        return;
    }
    const char *slash = !*path || path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        char *file = string_format("%s%s%s", path, slash, entries[i]->d_name);
        if (is_first_visit(search, file))
            look_at_file(search, file);
        free(file);
        free(entries[i]);
    }
    free(entries);
}

void ceilings_shelf_search(struct ceilings_shelf *shelf, const struct catalog *catalog,
                           char *const *paths, size_t path_count, struct lines *warnings)
{
    if (shelf->is_named)
        return;
    struct search search = {.shelf = shelf, .warnings = warnings};
    /* A large job's recordings are not to cost a system call each. */
    for (size_t i = 0; i < catalog->count; i++)
        for (size_t j = 0; j < catalog->recordings[i].file_count; j++)
            names_add(&search.paths, text_of(catalog->recordings[i].files[j].path));
    for (size_t i = 0; i < path_count; i++)
        look_at(&search, paths[i]);
    for (size_t i = 0; i < catalog->count; i++) {
        const char *path = catalog->recordings[i].files->path, *slash = strrchr(path, '/');
        char *directory = string_format("%.*s", slash ? (int)(slash - path) + 1 : 0, path);
        look_at(&search, directory);
        free(directory);
    }
    names_free(&search.paths);
    names_free(&search.files);
}

/* Takes the next run of letters and digits, which is empty at the end. */
static struct text next_word(const char **rest)
{
    while (**rest && !isalnum((unsigned char)**rest))
        ++*rest;
    const char *start = *rest;
    while (isalnum((unsigned char)**rest))
        ++*rest;
    return (struct text){start, (size_t)(*rest - start)};
}

static bool has_words(const char *text, const char *words)
{
    for (struct text wanted; (wanted = next_word(&words)).length;) {
        const char *rest = text;
        struct text word;
        do
            word = next_word(&rest);
        while (word.length && (word.length != wanted.length ||
                               strncasecmp(word.bytes, wanted.bytes, word.length) != 0));
        if (!word.length)
            return false;
    }
    return true;
}

enum fit { FIT_OTHER_MODEL, FIT_UNKNOWN, FIT_MODEL, FIT_HOST };

/* By hand one writes "Xeon Gold 6148" for "Intel(R) Xeon(R) Gold 6148 CPU @ 2.40GHz". */
static enum fit fit_of(const struct ceilings *ceilings, const char *model, const char *host)
{
    const bool can_compare = ceilings->model && *model;
    if (can_compare && !(has_words(model, ceilings->model) &&
                         (!ceilings->measured_by || has_words(ceilings->model, model))))
        return FIT_OTHER_MODEL;
    if (ceilings->host && strcmp(ceilings->host, host) == 0)
        return FIT_HOST;
    return can_compare ? FIT_MODEL : FIT_UNKNOWN;
}

/* Of equal fits: the undisturbed, then that with more cores, then the newer. */
static bool is_better(const struct ceilings *a, const struct ceilings *b)
{
    int order = ORDER(!a->warnings.count, !b->warnings.count);
    if (!order)
        order = ORDER(a->sets[a->set_count - 1].cores, b->sets[b->set_count - 1].cores);
    return (order ? order : strcmp(a->date ? a->date : "", b->date ? b->date : "")) > 0;
}

static void warn_once(struct lines *warnings, char *line)
{
    size_t i = 0;
    while (i < warnings->count && strcmp(warnings->items[i], line) != 0)
        i++;
    if (i == warnings->count)
        lines_add(warnings, "%s", line);
    free(line);
}

const struct ceilings *ceilings_choose(const struct ceilings_shelf *shelf, struct text model,
                                       struct text host, struct lines *warnings)
{
    if (!shelf->count)
        return NULL;
    char *model_name = text_printable(model), *host_name = text_printable(host);
    const struct ceilings *best = shelf->items;
    enum fit best_fit = fit_of(best, model_name, host_name);
    for (const struct ceilings *item = best + 1; item < shelf->items + shelf->count; item++) {
        const enum fit fit = fit_of(item, model_name, host_name);
        if (fit > best_fit || (fit == best_fit && is_better(item, best))) {
            best = item;
            best_fit = fit;
        }
    }
    const bool is_used = best_fit != FIT_OTHER_MODEL || shelf->is_named;
    if (best_fit == FIT_OTHER_MODEL)
        warn_once(warnings, string_format("the ceilings in %s are of %s, but the run was on %s%s",
                                          best->path, best->model, model_name,
                                          is_used ? "" : "; --ceilings uses them all the same"));
    if (best_fit == FIT_UNKNOWN && shelf->count > 1)
        warn_once(warnings, string_format("no file of ceilings is known to be of the run's CPU; "
                                          "%s is used, and --ceilings names another",
                                          best->path));
    for (size_t i = 0; is_used && i < best->warnings.count; i++)
        warn_once(warnings, string_format("when the ceilings in %s were measured, %s", best->path,
                                          best->warnings.items[i]));
    free(model_name);
    free(host_name);
    return is_used ? best : NULL;
}
