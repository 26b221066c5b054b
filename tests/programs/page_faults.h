/* Work whose count of page faults is known. */
#ifndef PMTAP_TESTS_PAGE_FAULTS_H
#define PMTAP_TESTS_PAGE_FAULTS_H

#include <pmtap.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

static char *fresh_pages(size_t count)
{
    const size_t bytes = (count + 1) * (size_t)getpagesize();
    char *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

__attribute__((no_sanitize("address", "thread"), noinline)) static void touch(volatile char *pages,
                                                                              size_t count)
{
    for (size_t i = 0; i < count; i++)
        pages[i * (size_t)getpagesize()] = 1;
}

static void fault_in(const char *region, size_t count)
{
    char *pages = fresh_pages(count);
    pmtap_begin(region);
    touch(pages, count);
    pmtap_end(region);
}

/* A thread's first region also takes the faults that bring in code and stack. */
static void warm_up(void)
{
    pmtap_begin("warm-up");
    fault_in("warm-up", 1);
    pmtap_end("warm-up");
}

#endif
