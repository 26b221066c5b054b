#include "reader/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("pmtap: out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return or_exit(calloc(count ? count : 1, size));
}

void *reallocate(void *items, size_t count, size_t size)
{
    return or_exit(reallocarray(items, count ? count : 1, size));
}

void *array_extend(void *items, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    if (!items || (count & (count - 1)) == 0)
        items = reallocate(items, 2 * count, size);
    memset((char *)items + count * size, 0, size);
    return items;
}

void array_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, order);
}

static int ascending(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

void sort_numbers(uint64_t *values, size_t count)
{
    array_sort(values, count, sizeof *values, ascending);
}
