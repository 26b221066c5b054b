#include "analysis/regions/outline.h"

#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

#define SMALL_SHARE 0.01

struct entry {
    size_t row, depth;
    struct entry *parent;
    uint64_t weight; /* the longest time at or below it, so no child outweighs its parent */
    bool has_children, is_kept;
    size_t dropped_children;
};

/* Parents first. The whole process is left out if the user chose a root, or if it has no calls, as
 * in the rows of one thread. */
static size_t list_entries(struct entry *entries, const struct comparison *comparison,
                           const struct dictionary *dictionary, bool hides_calls)
{
    size_t *order = comparison_order(comparison, dictionary), count = 0;
    struct map by_path = {0};
    for (size_t i = 0; i < comparison->count; i++) {
        const struct row *row = &comparison->sums.rows[order[i]];
        if (row->path == WHOLE_PROCESS && (dictionary->root || !row->calls))
            continue;
        uint32_t above = map_get(&by_path, dictionary->paths[row->path].parent);
        bool has_children =
            i + 1 < comparison->count &&
            dictionary->paths[comparison->sums.rows[order[i + 1]].path].parent == row->path;
        if (hides_calls && dictionary->paths[row->path].library && !has_children && above)
            continue;
        entries[count++] = (struct entry){
            .row = order[i],
            .depth = above ? entries[above - 1].depth + 1 : 0,
            .parent = above ? &entries[above - 1] : NULL,
            .weight = comparison->spreads[order[i]].time.most_ns,
        };
        map_set(&by_path, row->path, (uint32_t)count);
    }
    map_free(&by_path);
    free(order);
    return count;
}

static int heaviest_first(const void *a, const void *b)
{
    const struct entry *left = *(struct entry *const *)a, *right = *(struct entry *const *)b;
    return left->weight != right->weight ? ORDER(right->weight, left->weight) : ORDER(left, right);
}

static void choose(struct entry *entries, size_t count, size_t budget, double share)
{
    struct entry **ranking = allocate(count, sizeof(struct entry *));
    for (size_t i = count; i-- > 0;) {
        struct entry *entry = ranking[i] = &entries[i];
        if (entry->parent) {
            entry->parent->weight = larger(entry->parent->weight, entry->weight);
            entry->parent->has_children = true;
        }
    }
    array_sort(ranking, count, sizeof(struct entry *), heaviest_first);
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = ranking[i];
        double part = (double)entry->weight / (double)larger(ranking[0]->weight, 1);
        entry->is_kept =
            count <= budget || part > share || i < (part < SMALL_SHARE ? budget / 3 : budget);
        if (!entry->is_kept && entry->parent)
            entry->parent->dropped_children++;
    }
    /* "1 more" would take the same line. */
    for (struct entry *entry = entries; entry < entries + count; entry++)
        entry->is_kept |= entry->parent && entry->parent->is_kept && !entry->has_children &&
                          entry->parent->dropped_children == 1;
    free(ranking);
}

/* Ends the lists of siblings from `depth` down, each with the line for those that were folded. */
static void close_levels(struct outline *outline, struct outline_line *folds, size_t *open,
                         size_t depth)
{
    while (*open > depth) {
        struct outline_line *fold = &folds[--*open];
        fold->depth = *open;
        if (fold->folded)
            *APPEND(outline->lines, outline->count) = *fold;
        *fold = (struct outline_line){0};
    }
}

struct outline outline_of(const struct comparison *comparison, const struct dictionary *dictionary,
                          size_t budget, double share, bool hides_calls)
{
    struct entry *entries = allocate(comparison->count, sizeof *entries);
    size_t count = list_entries(entries, comparison, dictionary, hides_calls), open = 0;
    choose(entries, count, budget, share);

    struct outline outline = {0};
    struct outline_line *folds = allocate(count, sizeof *folds); /* by depth */
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (entry->parent && !entry->parent->is_kept)
            continue;
        close_levels(&outline, folds, &open, entry->depth + 1);
        open = entry->depth + 1;
        if (entry->is_kept) {
            *APPEND(outline.lines, outline.count) =
                (struct outline_line){.row = entry->row, .depth = entry->depth};
            continue;
        }
        struct outline_line *fold = &folds[entry->depth];
        fold->folded++;
        /* Siblings may have run on different members, so each is spread over all of the parent's.
         */
        const struct spread *spread = &comparison->spreads[entry->row];
        uint32_t members = entry->parent ? comparison->spreads[entry->parent->row].members : 0;
        double part = members > spread->members ? (double)spread->members / members : 1;
        fold->time_ns += part * spread->mean_ns;
        fold->self_ns += part * spread->mean_self_ns;
        fold->longest_ns = fmax(fold->longest_ns, (double)entry->weight);
    }
    close_levels(&outline, folds, &open, 0);
    free(folds);
    free(entries);
    return outline;
}
