/* Gathers each run's regions and kernels under the diff's own numbers. */
#include "diff/diff.h"

#include "diff/verdicts.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

enum { WARNINGS_OF_A_SIDE = 10 };

void diff_start(struct diff *diff, const struct diff_options *options)
{
    *diff = (struct diff){.options = *options, .quantity = quantity_named(options->metric)};
    dictionary_init(&diff->dictionary, NULL);
}

double item_ns(const struct item *item)
{
    return fmax(item->sides[SIDE_A].ns, item->sides[SIDE_B].ns);
}

static struct item *item_at(struct items *items, uint64_t key)
{
    if (!map_get(&items->by_key, key)) {
        (void)APPEND(items->all, items->count);
        map_set(&items->by_key, key, (uint32_t)items->count);
    }
    return &items->all[map_get(&items->by_key, key) - 1];
}

/* What one run has of an item. */
struct observation {
    bool applies;
    struct reading reading;
    double calls, ns;
    uint32_t members;
};

static void observe(struct diff *diff, struct sample *sample, struct observation seen)
{
    struct reading reading = seen.applies ? seen.reading : reading_absent("not measured there");
    if (reading.standing != ABSENT && !isfinite((double)reading.value))
        reading = reading_absent("it is too large to hold");
    if (reading.standing != ABSENT) {
        *APPEND(sample->values, sample->count) = (double)reading.value;
        if (quantity_is_duration(&diff->quantity))
            seen.ns = (double)reading.value;
    }
    if (reading.standing > sample->reading.standing) {
        struct names *names = &diff->dictionary.names;
        sample->reading = reading;
        sample->reading.reason = names_text(names, names_add(names, reading.reason));
    }
    sample->runs++;
    sample->applies |= seen.applies;
    sample->calls += (seen.calls - sample->calls) / sample->runs;
    sample->ns += (seen.ns - sample->ns) / sample->runs;
    sample->members = (uint32_t)larger(sample->members, seen.members);
}

/* The diff's number for each of the run's paths. The caller frees them. */
static uint32_t *translate_paths(struct dictionary *ours, const struct dictionary *theirs)
{
    uint32_t *paths = allocate(theirs->path_count, sizeof *paths);
    for (uint32_t path = 1; path < theirs->path_count; path++)
        paths[path] = dictionary_path(ours, paths[theirs->paths[path].parent],
                                      names_add(&ours->names, path_name(theirs, path)));
    return paths;
}

static void add_regions(struct diff *diff, enum side side, const struct quantity_source *source)
{
    const struct survey *survey = source->survey;
    const struct comparison *comparison = diff->options.is_flat ? &survey->flat : &survey->tree;
    uint32_t *paths = translate_paths(&diff->dictionary, &survey->dictionary);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct row *row = &comparison->sums.rows[i];
        const struct spread *spread = &comparison->spreads[i];
        if (row->path == WHOLE_PROCESS && diff->options.root)
            continue;
        struct item *item = item_at(&diff->regions, paths[row->path]);
        item->path = paths[row->path];
        if (!row->calls) /* it only stands for a caller on another thread */
            continue;
        diff->longest_ns = fmax(diff->longest_ns, spread->mean_ns);
        /* A region may launch in a microsecond what takes a device a second. */
        double device_ns = (double)device_use_ns(&row->device) / fmax(spread->traced, 1);
        struct observation seen = {.calls = (double)row->calls / spread->members,
                                   .ns = fmax(spread->mean_ns, device_ns),
                                   .members = spread->members};
        seen.applies = source_read_region(source, row, spread, &seen.reading);
        observe(diff, &item->sides[side], seen);
    }
    free(paths);
}

static void add_work(struct diff *diff, enum side side, const struct quantity_source *source)
{
    const struct fleet *fleet = &source->survey->fleet;
    for (size_t i = 0; i < fleet->work.count; i++) {
        const struct work *work = &fleet->work.items[i];
        uint32_t symbol = names_add(&diff->dictionary.names,
                                    names_text(&source->survey->dictionary.names, work->symbol));
        struct item *item = item_at(&diff->work, map_pair(symbol, work->category));
        item->symbol = symbol;
        item->category = work->category;
        struct observation seen = {
            .calls = work->calls ? (double)work->calls / fleet->working_members : NAN,
            .ns = work->calls ? (double)work->time_ns / fleet->working_members : NAN};
        seen.applies = source_read_work(source, work, &seen.reading);
        observe(diff, &item->sides[side], seen);
    }
}

static void keep_lines(struct names *kept, const struct lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        names_add(kept, text_of(lines->items[i]));
}

static void add_run(struct diff *diff, enum side side, const struct run *run,
                    struct names *warnings)
{
    /* The timeline may be all that ties a kernel to the region that launched it. */
    bool reads_timeline = quantity_needs_timeline(&diff->quantity) || diff->options.root;
    struct survey survey;
    survey_start(&survey, run, diff->options.root,
                 (diff->options.is_flat ? WANT_FLAT : WANT_TREE) |
                     (reads_timeline ? WANT_TIMELINE : 0));
    if (survey_next(&survey)) {
        conditions_add_process(&diff->conditions, side, &survey);
        survey_finish(&survey);
    }
    struct quantity_source source = quantity_in(&diff->quantity, &survey);
    add_regions(diff, side, &source);
    add_work(diff, side, &source);

    struct diff_side *about = &diff->sides[side];
    about->members = (uint32_t)larger(about->members, survey.members);
    about->ranks = (uint32_t)larger(about->ranks, survey.ranks);
    char *label = about->catalog->run_count > 1
                      ? string_format("run %s of %s", mention(run->id).text, side_name(side))
                      : string_format("%s", side_name(side));
    conditions_add_run(&diff->conditions, side, &survey, label);
    free(label);
    keep_lines(warnings, &survey.warnings);
    survey_free(&survey);
}

void diff_add_side(struct diff *diff, enum side side, const char *path,
                   const struct catalog *catalog, size_t unread)
{
    diff->sides[side] = (struct diff_side){.path = path, .catalog = catalog};
    /* Such a file may be all that is left of the run that was meant. */
    if (unread)
        conditions_add_mismatch(&diff->conditions, OBSTACLE_INCOMPLETE,
                                "%s has files that could not be used", side_name(side));
    struct names warnings = {0};
    keep_lines(&warnings, &catalog->warnings);
    for (size_t i = 0; i < catalog->run_count; i++)
        add_run(diff, side, &catalog->runs[i], &warnings);
    size_t shown = diff->options.shows_all ? warnings.count : WARNINGS_OF_A_SIDE;
    for (size_t i = 0; i < warnings.count && i < shown; i++)
        lines_add(&diff->warnings, "%s: %s", side_name(side), warnings.texts[i].bytes);
    if (warnings.count > shown)
        lines_add(&diff->warnings, "%s: --all shows %zu more warnings", side_name(side),
                  warnings.count - shown);
    names_free(&warnings);
}

static void order_regions(struct items *regions, const struct dictionary *dictionary)
{
    struct totals shape = {0};
    double *times = allocate(regions->count, sizeof *times);
    for (size_t i = 0; i < regions->count; i++) {
        totals_row(&shape, regions->all[i].path);
        times[i] = item_ns(&regions->all[i]);
    }
    size_t *order = totals_order(&shape, dictionary, times);
    struct item *ordered = allocate(regions->count, sizeof *ordered);
    for (size_t i = 0; i < regions->count; i++) {
        struct item *item = &ordered[i];
        *item = regions->all[order[i]];
        if (item->path != WHOLE_PROCESS)
            item->parent = map_get(&regions->by_key, dictionary->paths[item->path].parent);
        item->depth = item->parent ? ordered[item->parent - 1].depth + 1 : 0;
        map_set(&regions->by_key, item->path, (uint32_t)i + 1);
    }
    free(regions->all);
    regions->all = ordered;
    free(order);
    free(times);
    totals_free(&shape);
}

static int longest_first(const void *a, const void *b)
{
    const struct item *left = a, *right = b;
    int order = ORDER(fmax(item_ns(right), 0), fmax(item_ns(left), 0));
    return order ? order
                 : ORDER(map_pair(left->symbol, left->category),
                         map_pair(right->symbol, right->category));
}

void diff_settle(struct diff *diff)
{
    if (diff->options.better != BETTER_UNKNOWN)
        diff->quantity.better = diff->options.better;
    conditions_settle(&diff->conditions, &diff->warnings);
    order_regions(&diff->regions, &diff->dictionary);
    array_sort(diff->work.all, diff->work.count, sizeof *diff->work.all, longest_first);
    diff_reach_verdicts(diff);
}

static void items_free(struct items *items)
{
    for (size_t i = 0; i < items->count; i++)
        for (enum side side = SIDE_A; side < SIDES; side++)
            free(items->all[i].sides[side].values);
    free(items->all);
    map_free(&items->by_key);
}

void diff_free(struct diff *diff)
{
    items_free(&diff->regions);
    items_free(&diff->work);
    quantity_free(&diff->quantity);
    dictionary_free(&diff->dictionary);
    conditions_free(&diff->conditions);
    lines_free(&diff->warnings);
}
