/* What tells a process and its recording from all others, on any machine. */
#ifndef PMTAP_IDENTITY_H
#define PMTAP_IDENTITY_H

#include "arena.h"

#define PMTAP_ID_TEXT_SIZE (2 * PMTAP_RECORDING_ID_SIZE + 1)

void pmtap_random_id(uint8_t id[PMTAP_RECORDING_ID_SIZE], char text[PMTAP_ID_TEXT_SIZE]);

/* A hash of this boot and pid namespace. */
uint64_t pmtap_machine_id(void);

/* A process's start time as in /proc, or 0 if it has none there. `parent` may be null. */
uint64_t pmtap_process_start(uint64_t pid, uint64_t *parent);

bool pmtap_has_recording_ancestor(void);

/* Fills in the header's pid, start time, machine, tree and file name, and adds the properties
 * that describe the process. */
void pmtap_identify(struct pmtap_arena_header *header, const char *id_text);

#endif
