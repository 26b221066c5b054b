#include "analysis/time/cover.h"

#include "reader/memory.h"

#include <stdlib.h>

size_t cover_find(const struct cover *cover, uint64_t ns)
{
    size_t first = 0;
    for (size_t end = cover->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (cover->pieces[middle].stretch.begin < ns)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

struct cover cover_of(const struct stretch *stretches, size_t count)
{
    uint64_t *edges = allocate(2 * count, sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        edges[2 * i] = stretches[i].begin;
        edges[2 * i + 1] = stretches[i].end;
    }
    sort_numbers(edges, 2 * count);
    struct cover cover = {allocate(2 * count, sizeof *cover.pieces), 0};
    for (size_t i = 1; i < 2 * count; i++)
        if (edges[i - 1] < edges[i])
            cover.pieces[cover.count++].stretch = (struct stretch){edges[i - 1], edges[i]};
    free(edges);

    for (size_t i = 0; i < count; i++) {
        size_t end = cover_find(&cover, stretches[i].end);
        for (size_t at = cover_find(&cover, stretches[i].begin); at < end; at++) {
            size_t *owner = &cover.pieces[at].owner;
            if (!*owner || stretch_ns(stretches[i]) > stretch_ns(stretches[*owner - 1]))
                *owner = i + 1;
        }
    }
    return cover;
}

double *parts_owned(const struct stretch *stretches, size_t count)
{
    struct cover cover = cover_of(stretches, count);
    double *parts = allocate(count, sizeof *parts);
    for (size_t i = 0; i < cover.count; i++)
        if (cover.pieces[i].owner)
            parts[cover.pieces[i].owner - 1] += (double)stretch_ns(cover.pieces[i].stretch);
    for (size_t i = 0; i < count; i++)
        parts[i] /= (double)larger(stretch_ns(stretches[i]), 1);
    free(cover.pieces);
    return parts;
}
