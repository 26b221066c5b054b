#include "replay/critical_path.h"

#include "reader/memory.h"

#include <stdlib.h>

struct leg *critical_path_at(struct critical_path *path, struct leg like)
{
    uint64_t key = map_pair((uint32_t)like.rank, like.path * SLICE_MARK + like.kind);
    uint32_t position = map_get(&path->positions, key);
    if (!position) {
        *APPEND(path->legs, path->count) =
            (struct leg){.rank = like.rank, .path = like.path, .kind = like.kind};
        position = (uint32_t)path->count;
        map_set(&path->positions, key, position);
    }
    return &path->legs[position - 1];
}

void critical_path_trace(struct critical_path *path, const struct graph *graph,
                         enum version version)
{
    uint32_t at = graph_finish(graph);
    path->length[version] = graph->begins[at];
    for (const struct lane *lane = graph->lanes; graph->begins[at];) {
        const struct slice *slice = &graph->slices[at - 1];
        uint32_t before = graph_awaited(graph, at - 1);
        uint64_t ns = graph->begins[at] - graph->begins[before];
        if (at < lane->first || at > lane->last)
            lane = &graph->lanes[graph_lane_of(graph, at)];
        struct leg like = {.rank = lane->rank, .path = slice->path};
        like.kind = slice->kind == SLICE_TRANSFER ? SLICE_CALL : slice->kind;
        like.kind = slice->flags & SLICE_POLLS ? SLICE_POLLING : like.kind;
        if (ns)
            critical_path_at(path, like)->ns[version] += ns;
        at = before;
    }
}

uint64_t critical_path_hidden(const struct critical_path *path, enum version version)
{
    uint64_t hidden = 0;
    for (size_t i = 0; i < path->count; i++)
        if (path->legs[i].kind == SLICE_HIDDEN)
            hidden += path->legs[i].ns[version];
    return hidden;
}

static int longest_first(const void *first, const void *second, void *version)
{
    const struct leg *a = first, *b = second;
    enum version by = *(enum version *)version;
    if (a->ns[by] != b->ns[by])
        return ORDER(b->ns[by], a->ns[by]);
    enum version other = by == AS_MEASURED ? AS_PREDICTED : AS_MEASURED;
    if (a->ns[other] != b->ns[other])
        return ORDER(b->ns[other], a->ns[other]);
    if (a->rank != b->rank)
        return ORDER(a->rank, b->rank);
    return a->path != b->path ? ORDER(a->path, b->path) : ORDER(a->kind, b->kind);
}

struct leg *critical_path_sorted(const struct critical_path *path, enum version version)
{
    struct leg *sorted = allocate(path->count, sizeof *sorted);
    for (size_t i = 0; i < path->count; i++)
        sorted[i] = path->legs[i];
    qsort_r(sorted, path->count, sizeof *sorted, longest_first, &version);
    return sorted;
}

void critical_path_free(struct critical_path *path)
{
    free(path->legs);
    map_free(&path->positions);
}
