#include "reader/runs.h"

#include "reader/jobs.h"
#include "reader/memory.h"

#include <stdlib.h>

#define NONE SIZE_MAX

/* Numbers by text; 0: none. */
struct directory {
    struct names keys;
    struct map values;
};

struct grouping {
    struct catalog *catalog;
    struct directory by_identity;        /* recordings, from 1 */
    struct directory by_run_id, by_tree; /* runs, from 1 */
    struct map by_job;                   /* runs, from 1 */
    struct job_place *jobs;              /* for each recording */
    struct map ranks_seen;               /* by run and rank */
    uint32_t *run_of;                    /* for each recording; 0: not yet */
    size_t *parent_of;                   /* its nearest recorded ancestor, or NONE */
};

static uint32_t directory_get(const struct directory *directory, struct text key)
{
    return map_get(&directory->values, names_find(&directory->keys, key));
}

static void directory_set(struct directory *directory, struct text key, uint32_t value)
{
    map_set(&directory->values, names_add(&directory->keys, key), value);
}

static void directory_free(struct directory *directory)
{
    names_free(&directory->keys);
    map_free(&directory->values);
}

static int oldest_first(const void *a, const void *b)
{
    const struct profile_process *left = &((const struct recording *)a)->process;
    const struct profile_process *right = &((const struct recording *)b)->process;
    int order = ORDER(left->start_realtime_ns, right->start_realtime_ns);
    return order ? order : memcmp(left->recording, right->recording, sizeof left->recording);
}

/* After exec, a process's parent is its earlier self. A real parent may start recording later than
 * its child, so ancestors are looked up only when all are known. */
static void find_parents(struct grouping *grouping)
{
    const struct catalog *catalog = grouping->catalog;
    for (size_t i = 0; i < catalog->count; i++) {
        struct text identity = catalog->recordings[i].identity;
        uint32_t earlier = directory_get(&grouping->by_identity, identity);
        grouping->parent_of[i] = earlier ? earlier - 1 : NONE;
        if (identity.length && !earlier)
            directory_set(&grouping->by_identity, identity, (uint32_t)i + 1);
    }
    for (size_t i = 0; i < catalog->count; i++) {
        struct text rest = catalog->recordings[i].ancestors;
        while (rest.length && grouping->parent_of[i] == NONE) {
            uint32_t found = directory_get(&grouping->by_identity, text_split(&rest, ' '));
            grouping->parent_of[i] = found ? found - 1 : NONE;
        }
    }
}

static uint32_t new_run(struct catalog *catalog, struct text id)
{
    APPEND(catalog->runs, catalog->run_count)->id = text_copy(id);
    return (uint32_t)catalog->run_count;
}

static uint32_t run_named(struct grouping *grouping, struct directory *directory, struct text id)
{
    if (!directory_get(directory, id))
        directory_set(directory, id, new_run(grouping->catalog, id));
    return directory_get(directory, id);
}

static uint32_t run_of_job(struct grouping *grouping, struct job_place place)
{
    uint32_t run = map_get(&grouping->by_job, place.job + 1);
    if (!run) {
        run = new_run(grouping->catalog, text_of(""));
        grouping->catalog->runs[run - 1].is_guessed = place.is_guessed;
        map_set(&grouping->by_job, place.job + 1, run);
    }
    return run;
}

static bool helps(const struct recording *child, const struct recording *parent)
{
    int32_t rank = child->process.rank;
    return parent->rank != NO_RANK && (rank == NO_RANK || rank == parent->rank) &&
           (!child->run_id.length || !parent->run_id.length ||
            text_equal(child->run_id, parent->run_id));
}

/* Its parent has been given a rank already, or has none yet. */
static void give_rank(struct grouping *grouping, size_t index)
{
    struct recording *recordings = grouping->catalog->recordings, *recording = &recordings[index];
    size_t parent = grouping->parent_of[index];
    recording->is_helper = parent != NONE && helps(recording, &recordings[parent]);
    recording->rank = recording->is_helper ? recordings[parent].rank : recording->process.rank;
}

static void place(struct grouping *grouping, size_t index)
{
    struct catalog *catalog = grouping->catalog;
    struct recording *recording = &catalog->recordings[index];
    size_t parent = grouping->parent_of[index];
    uint32_t run = parent == NONE ? 0 : grouping->run_of[parent];
    if (recording->run_id.length && !recording->is_helper)
        run = run_named(grouping, &grouping->by_run_id, recording->run_id);
    else if (needs_job(recording))
        run = run_of_job(grouping, grouping->jobs[index]);
    else if (recording->tree.length && !recording->is_helper)
        run = run_named(grouping, &grouping->by_tree, recording->tree);
    else if (!run)
        run = new_run(catalog, text_of(""));
    grouping->run_of[index] = run;

    struct run *joined = &catalog->runs[run - 1];
    joined->recordings =
        array_extend(joined->recordings, joined->count, sizeof(struct recording *));
    joined->recordings[joined->count++] = recording;
    if (recording->rank == NO_RANK || recording->is_helper)
        return;
    uint64_t key = map_pair(run, (uint32_t)recording->rank);
    joined->ranks += !map_get(&grouping->ranks_seen, key);
    map_set(&grouping->ranks_seen, key, 1);
    joined->size = (uint32_t)larger(joined->size, recording->process.size);
}

/* Visits each recording after its ancestors. Forged ancestors may form a circle. */
static void visit_all(struct grouping *grouping, void (*visit)(struct grouping *, size_t))
{
    size_t count = grouping->catalog->count;
    size_t *line = allocate(count, sizeof *line);
    bool *is_queued = allocate(count, sizeof *is_queued);
    for (size_t i = 0; i < count; i++) {
        size_t length = 0;
        for (size_t at = i; at != NONE && !is_queued[at]; at = grouping->parent_of[at]) {
            is_queued[at] = true;
            line[length++] = at;
        }
        while (length)
            visit(grouping, line[--length]);
    }
    free(is_queued);
    free(line);
}

static int by_rank(const void *a, const void *b)
{
    const struct recording *left = *(struct recording *const *)a;
    const struct recording *right = *(struct recording *const *)b;
    if (left->rank != right->rank) /* unsigned, so that NO_RANK comes last */
        return ORDER((uint32_t)left->rank, (uint32_t)right->rank);
    if (left->is_helper != right->is_helper)
        return ORDER(left->is_helper, right->is_helper);
    return ORDER(left, right);
}

static int by_start(const void *a, const void *b)
{
    const struct run *left = a, *right = b;
    int order = ORDER(left->start_realtime_ns, right->start_realtime_ns);
    return order ? order : text_order(left->id, right->id);
}

/* A run without a usable id is named after its first recording. */
static void finish_run(struct run *run, struct names *taken)
{
    const struct recording *first = run->recordings[0];
    for (size_t i = 1; i < run->count; i++)
        if (run->recordings[i] < first)
            first = run->recordings[i];
    run->start_realtime_ns = first->process.start_realtime_ns;
    for (size_t attempt = 0; !run->id.length || names_find(taken, run->id); attempt++) {
        const uint8_t *id = first->process.recording;
        text_free(run->id);
        run->id = text_of(string_format("%02x%02x%02x%02x%s%.0zu", id[0], id[1], id[2], id[3],
                                        attempt ? "-" : "", attempt ? taken->count + attempt : 0));
    }
    names_add(taken, run->id);
    array_sort(run->recordings, run->count, sizeof(struct recording *), by_rank);
}

void group_runs(struct catalog *catalog)
{
    array_sort(catalog->recordings, catalog->count, sizeof *catalog->recordings, oldest_first);
    struct grouping grouping = {
        .catalog = catalog,
        .run_of = allocate(catalog->count, sizeof *grouping.run_of),
        .parent_of = allocate(catalog->count, sizeof *grouping.parent_of),
    };
    find_parents(&grouping);
    for (size_t i = 0; i < catalog->count; i++)
        catalog->recordings[i].rank = NO_RANK;
    visit_all(&grouping, give_rank);
    grouping.jobs = find_jobs(catalog->recordings, catalog->count);
    visit_all(&grouping, place);

    struct names taken = {0};
    for (size_t i = 0; i < catalog->run_count; i++)
        finish_run(&catalog->runs[i], &taken);
    array_sort(catalog->runs, catalog->run_count, sizeof *catalog->runs, by_start);

    names_free(&taken);
    directory_free(&grouping.by_identity);
    directory_free(&grouping.by_run_id);
    map_free(&grouping.by_job);
    free(grouping.jobs);
    directory_free(&grouping.by_tree);
    map_free(&grouping.ranks_seen);
    free(grouping.run_of);
    free(grouping.parent_of);
}

void run_free(struct run *run)
{
    text_free(run->id);
    free(run->recordings);
    *run = (struct run){0};
}
