/* Which file a descriptor or a path stands for. One that the hook did not see opened, such as an
 * inherited one, is looked up at its first use. No function here changes errno. */
#ifndef PMTAP_IO_DESCRIPTORS_H
#define PMTAP_IO_DESCRIPTORS_H

#include "process.h"

/* Null if it has not been looked at. */
static inline pmtap_file *descriptor_peek(int descriptor)
{
    if ((unsigned)descriptor < DESCRIPTOR_LIMIT)
        return process.descriptors[descriptor];
    return descriptor < 0 ? IGNORED : NULL;
}

/* These four are for a process that admits calls, and may return IGNORED or NAMELESS. */
pmtap_file *descriptor_look_up(int descriptor);
pmtap_file *descriptor_opened(int descriptor, int directory, const char *path);
pmtap_file *file_named(int directory, const char *given);

/* The recording's file for one that may be in the early table. */
pmtap_file *file_carried_over(pmtap_file *file, bool may_add);

void descriptor_copy(int from, int to);
void descriptors_forget(unsigned first, unsigned last);

static inline void descriptor_forget(int descriptor)
{
    if ((unsigned)descriptor < DESCRIPTOR_LIMIT && !process_is_borrowed())
        atomic_store_explicit(&process.descriptors[descriptor], NULL, memory_order_relaxed);
}

/* Whether it is an io_uring. */
bool descriptor_is_ring(int descriptor);

#endif
