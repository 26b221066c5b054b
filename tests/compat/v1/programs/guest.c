/* Stands for the copy of version 1.0 in a library. It must find a later copy by its note, and
 * record through its table. */
#define _GNU_SOURCE
#include "owner_table.h"

#include <link.h>
#include <string.h>

static int search(struct dl_phdr_info *object, size_t size, void *found)
{
    static const char note[] = "\6\0\0\0\4\0\0\0\1\0\0\0pmtap\0\0";
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        const char *notes = (const char *)(object->dlpi_addr + part->p_vaddr);
        const char *at =
            part->p_type == PT_NOTE ? memmem(notes, part->p_memsz, note, sizeof note) : NULL;
        if (at) {
            at += sizeof note;
            *(const void **)found = at + *(const int32_t *)at;
            return 1;
        }
    }
    return 0;
}

int main(void)
{
    const struct pmtap_owner *owner = NULL;
    dl_iterate_phdr(search, &owner);
    if (!owner || owner->size < sizeof *owner || owner->version < 1000000 || owner->is_off)
        return 1;
    static pmtap_site site = {0, 5, "inner"};
    pmtap_begin("own");
    owner->begin(0, "guest!", 5);
    owner->site_begin(&site);
    owner->site_end(&site);
    owner->leave(owner->region("guest", 5));
    pmtap_end("own");
    return owner->finalize();
}
