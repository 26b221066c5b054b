/* Any number of values along an axis, in few enough buckets to draw. No extreme is lost. */
#ifndef PMTAP_ANALYSIS_BUCKETS_H
#define PMTAP_ANALYSIS_BUCKETS_H

#include <stddef.h>
#include <stdint.h>

enum { BUCKET_LIMIT = 512 };

struct bucket {
    uint64_t count;
    double sum, least, most;
    double sum_of_places, place_of_most;
};

/* Bucket i has the places from i << shift on. A zeroed one is empty. */
struct buckets {
    struct bucket *items;
    size_t count;
    unsigned shift;
};

/* Ignores a value that is not finite. */
void buckets_add(struct buckets *buckets, uint64_t place, double value);

/* Adds those of `from`, each further along by `offset`. */
void buckets_merge(struct buckets *into, const struct buckets *from, uint64_t offset);

/* Joins neighbours until the buckets in use hold `count` values on average, or are only two. */
void buckets_gather(struct buckets *buckets, uint64_t count);

struct bucket buckets_total(const struct buckets *buckets);
void buckets_free(struct buckets *buckets);

#endif
