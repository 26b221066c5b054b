/* Allocation for the command. None of these fails: out of memory, it says so and exits with 1. */
#ifndef PMTAP_READER_MEMORY_H
#define PMTAP_READER_MEMORY_H

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Zeroed, and never null. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more, zeroed, item in an array that has only ever grown this way. */
void *array_extend(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed item and yields its address. */
#define APPEND(items, count) \
    ((items) = array_extend((items), (count), sizeof *(items)), &(items)[(count)++])

/* qsort that accepts an empty, null array. */
void array_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));
void sort_numbers(uint64_t *values, size_t count);

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
