/* What the io hook counted, by file, by region and by call. None of it needs the timeline. */
#ifndef PMTAP_ANALYSIS_IO_TOTALS_H
#define PMTAP_ANALYSIS_IO_TOTALS_H

#include "analysis/regions/totals.h"

enum direction { READING, WRITING, DIRECTIONS };

/* Times are summed over threads and processes. */
struct io_use {
    struct io_transfers {
        uint64_t bytes, calls, ns;
    } moved[DIRECTIONS];
    uint64_t other_calls, other_ns;
    uint32_t unseen; /* PMTAP_UNSEEN_MMAP and its like */
    uint32_t key;    /* a file's number, a region's path or a call's name */
    uint32_t processes;
};

struct io_uses {
    struct io_use *items;
    size_t count;
    struct map by_key; /* until they are sorted */
};

struct io_files {
    bool is_recorded, omits_short_commands;
    struct names paths;
    struct io_uses uses;
    struct io_use all;
    uint64_t sizes[DIRECTIONS][PMTAP_SIZE_CLASSES]; /* calls */
};

bool had_io_hook(const struct profile *profile);

/* Sorted. What a process did unseen with no file known may concern any of its files. */
struct io_files io_files_of(const struct profile *profile);

/* Adds a process's files to a run's, which are to be sorted after the last. */
void io_files_merge(struct io_files *run, const struct io_files *process);
void io_files_free(struct io_files *files);

/* The calls in a tree, by the path that made them or by their name. Sorted. */
struct io_uses io_by_region(const struct totals *tree, const struct dictionary *dictionary);
struct io_uses io_by_call(const struct totals *tree, const struct dictionary *dictionary);

/* The most bytes first, and then the longest. */
void io_uses_sort(struct io_uses *uses);
void io_uses_free(struct io_uses *uses);

void io_use_add(struct io_use *sum, const struct io_use *more);
uint64_t io_use_bytes(const struct io_use *use);
uint64_t io_use_calls(const struct io_use *use);
uint64_t io_use_ns(const struct io_use *use);

/* With unseen transfers, bytes are a lower bound, and absent in place of 0. */
struct reading io_bytes_reading(uint64_t bytes, uint32_t unseen);

/* Bytes per second in the calls that moved them; NaN without any. */
double io_bandwidth(const struct io_transfers *transfers);

/* The fewest bytes that a call of that class moved. */
uint64_t size_class_least(unsigned size_class);

#endif
