/* Bins of bytes that move to a temporary file once they outgrow a budget of memory. */
#ifndef PMTAP_ANALYSIS_MESSAGE_SPOOL_H
#define PMTAP_ANALYSIS_MESSAGE_SPOOL_H

#include "analysis/team/team.h"

/* Of each spool, in bytes. No result depends on it. */
extern size_t spool_budget;

struct spool {
    struct spool_bin {
        struct spool_extent {
            uint64_t offset, length;
        } * extents;
        size_t extent_count;
        struct parcel tail; /* follows the extents */
    } * bins;
    size_t bin_count, held;
    int file;
    uint64_t file_length;
    bool is_stuck; /* the file cannot be made or written, so the rest stays in memory */
};

void spool_init(struct spool *spool, size_t bin_count);
void spool_free(struct spool *spool);

/* Only for a spool that began with none. */
void spool_add_bin(struct spool *spool);

void spool_put(struct spool *spool, size_t bin, const void *bytes, size_t length);

/* A copy of all that was put into the bin, which the caller frees. */
struct parcel spool_read(const struct spool *spool, size_t bin);

/* The same a piece at a time, from 0: each has whole puts. Returns false after the last. */
bool spool_read_piece(const struct spool *spool, size_t bin, size_t index, struct parcel *piece);

/* An array with its length, for a bin that holds several. What is taken is a copy. */
void spool_put_array(struct spool *spool, size_t bin, const void *items, size_t count, size_t size);
void *parcel_take_array(struct parcel *parcel, size_t *count, size_t size);

/* A shuffle is a spool whose bytes go to the members of the team, a round at a time. */
void shuffle_init(struct spool *shuffle, uint32_t rounds);
void shuffle_put(struct spool *shuffle, uint32_t round, uint32_t member, const void *bytes,
                 size_t length);

/* Together. What all members put for this one. */
struct parcel shuffle_take(const struct spool *shuffle, uint32_t round);

#endif
