/* When the drain of a live process runs, and what it does about failures. */
#ifndef PMTAP_WRITER_H
#define PMTAP_WRITER_H

#include "arena.h"

bool pmtap_writer_reserve(const struct pmtap_arena *measured);

/* Once the arena's header is whole. `arena_path` is empty if the arena has no file. */
void pmtap_writer_start(const pmtap_setup *setup, const char *arena_path);

/* Never blocks. */
void pmtap_writer_nudge(void);

/* For a thread that waits for a block. Without a drain thread, it does the draining itself. */
void pmtap_writer_make_space(uint64_t deadline_ns);

/* These return PMTAP_OK, PMTAP_E_BUSY once the deadline has passed, or PMTAP_E_FAILED. */
int pmtap_writer_flush(uint64_t deadline_ns);
int pmtap_writer_close(uint64_t deadline_ns);

#endif
