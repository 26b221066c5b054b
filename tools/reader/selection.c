/* Narrows a catalog to the runs and ranks that the user asked for. */
#include "reader/runs.h"

#include <ctype.h>
#include <stdlib.h>

#define LISTED_RUNS 5

static bool read_rank(const char **next, long long *rank)
{
    if (!isdigit((uint8_t)(*next)[0]))
        return false;
    char *end;
    *rank = strtoll(*next, &end, 10);
    *next = end;
    return *rank <= INT32_MAX;
}

/* One item of a list: "4" or "4-7". */
static bool read_range(const char **next, long long *first, long long *last)
{
    if (!read_rank(next, first))
        return false;
    *last = *first;
    if (**next != '-')
        return true;
    ++*next;
    return read_rank(next, last) && *last >= *first;
}

/* Returns whether the list is well-formed. */
static bool search_list(const char *list, int32_t rank, bool *found)
{
    for (long long first, last; read_range(&list, &first, &last); list++) {
        *found |= rank >= first && rank <= last;
        if (*list != ',')
            return *list == '\0';
    }
    return false;
}

bool rank_list_is_valid(const char *list)
{
    bool found = false;
    return search_list(list, NO_RANK, &found);
}

bool rank_list_has(const char *list, int32_t rank)
{
    bool found = false;
    return search_list(list, rank, &found) && found;
}

int32_t first_missing_rank(const struct run *run, const char *list)
{
    for (long long rank, last; read_range(&list, &rank, &last); list += *list == ',') {
        for (size_t i = 0; i < run->count; i++)
            rank += run->recordings[i]->rank == rank; /* they are sorted by rank */
        if (rank <= last)
            return (int32_t)rank;
    }
    return NO_RANK;
}

typedef bool filter(const struct recording *recording, const char *wanted);

static bool is_in_tree(const struct recording *recording, const char *tree)
{
    return text_is(recording->tree, tree);
}

static bool is_in_ranks(const struct recording *recording, const char *list)
{
    return rank_list_has(list, recording->rank);
}

/* Drops the runs that end up empty. Returns whether any is left. */
static bool keep_recordings(struct catalog *catalog, filter *is_wanted, const char *wanted)
{
    size_t runs_kept = 0;
    for (size_t r = 0; r < catalog->run_count; r++) {
        struct run *run = &catalog->runs[r];
        size_t kept = 0;
        for (size_t i = 0; i < run->count; i++) {
            struct recording *recording = run->recordings[i];
            if (!is_wanted(recording, wanted))
                continue;
            run->recordings[i] = run->recordings[kept];
            run->recordings[kept++] = recording;
        }
        run->left_out += run->count - kept;
        run->count = kept;
        run->is_narrowed = true;
        if (kept)
            catalog->runs[runs_kept++] = *run;
        else
            run_free(run);
    }
    catalog->run_count = runs_kept;
    return runs_kept > 0;
}

static void keep_run(struct catalog *catalog, size_t index)
{
    for (size_t i = 0; i < catalog->run_count; i++)
        if (i != index)
            run_free(&catalog->runs[i]);
    catalog->runs[0] = catalog->runs[index];
    catalog->run_count = 1;
}

/* The ids of the newest runs before `end`. */
static char *list_runs(const struct catalog *catalog, size_t end)
{
    char *list = NULL;
    for (size_t listed = 0; listed < end && listed <= LISTED_RUNS; listed++) {
        char *id = text_printable(catalog->runs[end - 1 - listed].id);
        string_append(&list, "%s%s", listed ? ", " : "", listed < LISTED_RUNS ? id : "...");
        free(id);
    }
    return list;
}

static void keep_newest(struct catalog *catalog, bool refuses_all)
{
    size_t newest = catalog->run_count - 1;
    if (newest > 0) {
        char *older = list_runs(catalog, newest);
        lines_add(&catalog->warnings,
                  "only the newest of %zu runs is shown; use %s--run with one of: %s",
                  catalog->run_count, refuses_all ? "" : "--run all, or ", older);
        free(older);
    }
    keep_run(catalog, newest);
}

static bool keep_named(struct catalog *catalog, const char *wanted)
{
    for (size_t i = 0; i < catalog->run_count; i++) {
        if (text_is_spelt(catalog->runs[i].id, wanted)) {
            keep_run(catalog, i);
            return true;
        }
    }
    char *name = text_printable(text_of(wanted)), *known = list_runs(catalog, catalog->run_count);
    catalog->error = string_format("there is no run '%s' here, only %s", name, known);
    free(known);
    free(name);
    return false;
}

static void warn_of_missing_rank(struct catalog *catalog, const char *list)
{
    for (const struct run *run = catalog->runs; run < catalog->runs + catalog->run_count; run++) {
        int32_t missing = first_missing_rank(run, list);
        if (missing == NO_RANK)
            continue;
        char *id = text_printable(run->id);
        lines_add(&catalog->warnings, "--rank names %d, but run %s has no such rank", missing, id);
        free(id);
        return;
    }
}

void catalog_drop_launchers(struct catalog *catalog)
{
    struct names trees_of_jobs = {0};
    for (size_t i = 0; i < catalog->count; i++)
        if (catalog->recordings[i].rank != NO_RANK && catalog->recordings[i].tree.length)
            names_add(&trees_of_jobs, catalog->recordings[i].tree);
    size_t kept = 0;
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct run *run = &catalog->runs[i];
        if (!run->ranks && names_find(&trees_of_jobs, run->recordings[0]->tree))
            run_free(run);
        else
            catalog->runs[kept++] = *run;
    }
    catalog->run_count = kept;
    names_free(&trees_of_jobs);
}

bool catalog_select(struct catalog *catalog, const struct selection *selection)
{
    if (selection->tree && !keep_recordings(catalog, is_in_tree, selection->tree)) {
        catalog->error = string_format("%s", "the program recorded nothing");
        return false;
    }
    if (!selection->run)
        keep_newest(catalog, selection->refuses_all);
    else if (strcmp(selection->run, "all") != 0 && !keep_named(catalog, selection->run))
        return false;
    if (selection->ranks && !keep_recordings(catalog, is_in_ranks, selection->ranks)) {
        catalog->error = string_format("no recorded process has rank %s", selection->ranks);
        return false;
    }
    if (selection->ranks)
        warn_of_missing_rank(catalog, selection->ranks);
    return true;
}
