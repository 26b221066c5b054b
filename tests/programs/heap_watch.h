/* Replaces the allocator with one that counts its uses, by any thread. For one file of a program.
 */
#ifndef PMTAP_TESTS_HEAP_WATCH_H
#define PMTAP_TESTS_HEAP_WATCH_H

#include <errno.h>
#include <stdlib.h>

static int is_counting, allocations;

static void count(void)
{
    if (__atomic_load_n(&is_counting, __ATOMIC_RELAXED))
        __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED);
}

/* A sanitizer brings its own allocator. */
#if !defined(PMTAP_SANITIZED)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size)
{
    count();
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    count();
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    count();
    return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    count();
    return __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    *memptr = aligned_alloc(alignment, size);
    return *memptr ? 0 : ENOMEM;
}
#else
static void (*const unused_count)(void) __attribute__((unused)) = count;
#endif

#endif
