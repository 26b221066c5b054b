/* A set of moments, as stretches of time. A zeroed one is empty. */
#ifndef PMTAP_ANALYSIS_STRETCHES_H
#define PMTAP_ANALYSIS_STRETCHES_H

#include "analysis/time/cover.h"

struct stretches {
    struct stretch *items;
    size_t count;
};

/* Both take stretches in any order, which may overlap. */
void stretches_add(struct stretches *set, struct stretch stretch);
void stretches_add_all(struct stretches *set, const struct stretches *more);

/* Puts them in order, and joins those that overlap. The functions below need that. */
void stretches_settle(struct stretches *set);

void stretches_remove(struct stretches *set, const struct stretches *unwanted);
uint64_t stretches_ns_within(const struct stretches *set, struct stretch bounds);

/* The first that ends after `ns`, or else their number. */
size_t stretches_find(const struct stretches *set, uint64_t ns);
void stretches_free(struct stretches *set);

#endif
