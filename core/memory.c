#include "memory.h"

#include <string.h>
#include <sys/mman.h>

#include "sync.h"

enum { ALIGNMENT = 64 };

static struct {
    uint8_t *start;
    size_t size, asked;
} given;

void pmtap_memory_use(void *memory, size_t size)
{
    given.start = memory;
    given.size = size;
    given.asked = pmtap_round_up((uintptr_t)memory, ALIGNMENT) - (uintptr_t)memory;
}

void *pmtap_memory_take(size_t size, bool touched)
{
    if (size > SIZE_MAX / 4)
        return NULL;
    size = pmtap_round_up(size ? size : 1, ALIGNMENT);
    if (given.start) {
        given.asked += size;
        if (given.asked <= given.size)
            return memset(given.start + given.asked - size, 0, size);
        touched = false;
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | (touched ? MAP_POPULATE : 0), -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

size_t pmtap_memory_left(void)
{
    return given.asked < given.size ? given.size - given.asked : 0;
}

size_t pmtap_memory_asked(void)
{
    return given.asked;
}
