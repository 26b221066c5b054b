/* A total that grows over time, evenly between its points. */
#ifndef PMTAP_ANALYSIS_CURVE_H
#define PMTAP_ANALYSIS_CURVE_H

#include "analysis/time/cover.h"

struct growth {
    double amount;
    double ns; /* the time in which it was observed */
};

/* A zeroed one is flat. */
struct curve {
    struct curve_point {
        uint64_t ns;
        struct growth so_far;
    } * points;
    size_t count;
    size_t near; /* where the last look-up ended */
};

/* Stretches come in order, and do not overlap. */
void curve_add(struct curve *curve, struct stretch stretch, struct growth growth);

/* Drops every other point, which keeps the total. */
void curve_thin(struct curve *curve);

/* Quickest for stretches that follow each other. */
struct growth curve_over(struct curve *curve, struct stretch stretch);

/* The time of the first point after `ns`, or UINT64_MAX. */
uint64_t curve_next(struct curve *curve, uint64_t ns);

#endif
