/* Turns a dead process's arena into a recording. Nothing in the arena is trusted. */
#ifndef PMTAP_READER_SALVAGE_H
#define PMTAP_READER_SALVAGE_H

#include "output.h"
#include "reader/chunks.h"

/* `copy` is the arena file's content, aligned to 64 bytes, and is overwritten. `own_file` is what
 * the process wrote itself, or null. `output` has only a sink or a descriptor set.
 * Returns 0, EBADMSG if this is no usable arena, or the errno value of a failed write. */
int pmtap_salvage(void *copy, size_t size, const struct source *own_file,
                  struct pmtap_output output);

#endif
