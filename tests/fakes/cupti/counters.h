/* What the fake range profiler and the fake sampler share. */
#ifndef PMTAP_TESTS_FAKE_COUNTERS_H
#define PMTAP_TESTS_FAKE_COUNTERS_H

#include "inside.h"

#include <pthread.h>

enum { UNIT_LIMIT = 4, READING_LIMIT = 1024 };

struct reading {
    uint64_t begin, end, duration_ns, bytes;
};

/* The fake's own layout of a counter data image. */
struct image {
    size_t room, count;
    struct reading readings[];
};

/* A device's counters, which serve a profiler or a sampler. */
struct unit {
    enum { UNUSED, PROFILING, SAMPLING } use;
    bool is_configured, is_started, is_by_kernel, has_open_range;
    size_t count, room;
    struct reading open, readings[READING_LIMIT];
    struct image *image;
    const uint8_t *config;
    size_t announced_size;
};

extern pthread_mutex_t units_lock;
extern struct unit units[UNIT_LIMIT];

CUptiResult unit_enable(size_t ordinal, bool is_sampling, struct unit **unit);
CUptiResult unit_disable(void *unit);
CUptiResult unit_configure(struct unit *unit, const uint8_t *config, size_t size);

/* Moves readings to the image. False if it could not take them all. */
bool unit_decode(struct unit *unit, struct image *image);

/* Ends the samples that are due. False if the ring overflows. */
bool catch_up(struct unit *unit);

size_t image_size(size_t room);
CUptiResult image_clear(uint8_t *image, size_t size);

#endif
