#include "ompt_places.h"

#include "hook.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

#define PLACE_LIMIT 4096
#define PARALLEL "omp parallel"

enum { CELLS = 2 * PLACE_LIMIT };

static struct place {
    _Atomic uintptr_t address;
    _Atomic pmtap_id region;
} places[CELLS];
static atomic_uint place_count;

struct search {
    uintptr_t address;
    char name[NAME_MAX + 64];
};

static int describe(struct dl_phdr_info *object, size_t unused_size, void *argument)
{
    (void)unused_size;
    struct search *search = argument;
    uintptr_t address = search->address - object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type != PT_LOAD || address - part->p_vaddr >= part->p_memsz)
            continue;
        snprintf(search->name, sizeof search->name, PARALLEL " %s+0x%" PRIxPTR,
                 *object->dlpi_name ? basename(object->dlpi_name) : program_invocation_short_name,
                 address);
        return 1;
    }
    return 0;
}

static __attribute__((cold)) pmtap_id look_up(uintptr_t return_address)
{
    int saved_errno = errno;
    struct search search = {return_address - 1, PARALLEL}; /* within the call, not after it */
    dl_iterate_phdr(describe, &search);
    errno = saved_errno;
    return pmtap_region(search.name);
}

pmtap_id place_region(const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    if (!address)
        return pmtap_region(PARALLEL);
    for (uintptr_t probe = 0; probe < CELLS; probe++) {
        struct place *place = &places[(address + probe) % CELLS];
        uintptr_t found = place->address;
        if (!found && place_count >= PLACE_LIMIT)
            break;
        if (!found && atomic_compare_exchange_strong(&place->address, &found, address))
            place_count++;
        else if (found != address)
            continue;
        if (!place->region)
            place->region = look_up(address);
        return place->region;
    }
    WARN_ONCE("parallel regions are in over " QUOTED(PLACE_LIMIT) " places; further ones share "
                                                                  "one name");
    return pmtap_region(PARALLEL);
}
