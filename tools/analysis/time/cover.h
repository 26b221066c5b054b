/* Cuts overlapping stretches of time into pieces, so that each moment can be counted once. */
#ifndef PMTAP_ANALYSIS_COVER_H
#define PMTAP_ANALYSIS_COVER_H

#include "reader/ticks.h"

#include <stddef.h>

/* On a host's CLOCK_MONOTONIC. */
struct stretch {
    uint64_t begin, end;
};

static inline uint64_t stretch_ns(struct stretch stretch)
{
    return capped_difference(stretch.end, stretch.begin);
}

/* The pieces are in order, and no stretch begins or ends inside one. */
struct cover {
    struct piece {
        struct stretch stretch;
        size_t owner; /* the longest stretch that holds it, + 1; 0 in a gap */
    } * pieces;
    size_t count;
};

/* The caller frees the pieces. */
struct cover cover_of(const struct stretch *stretches, size_t count);

/* The first piece that begins at `ns` or later, or else the number of pieces. */
size_t cover_find(const struct cover *cover, uint64_t ns);

/* For each stretch, the part of it that it owns, from 0 to 1. The caller frees them. */
double *parts_owned(const struct stretch *stretches, size_t count);

#endif
