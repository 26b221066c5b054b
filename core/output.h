/* Where a recording goes: a file, with its two profile slots, or the caller's sink. */
#ifndef PMTAP_OUTPUT_H
#define PMTAP_OUTPUT_H

#include "format.h"
#include "system.h"

struct pmtap_output {
    /* Set one of: a sink; a directory and a file name; an open descriptor. */
    int (*write)(void *sink, const void *bytes, size_t length);
    void *sink;
    const char *directory, *file_name;
    int descriptor; /* -1 until the file is open */
    const uint8_t *recording;

    uint64_t identity, length;
    struct {
        uint64_t offset, size;
    } slots[2];
    unsigned next_slot;
    bool is_created, had_links;
};

/* These return 0 or an errno value. A failed write leaves the file as it was before. */

/* Creates the file and writes its header, unless that is done. */
int pmtap_output_open(struct pmtap_output *output);

int pmtap_output_append(struct pmtap_output *output, const void *bytes, size_t length);

/* Takes a sealed profile chunk, with room for another chunk header after it. */
int pmtap_output_profile(struct pmtap_output *output, uint8_t *chunk, size_t length, bool is_final);

/* Starts what is written on its way to storage, where it survives the machine. */
void pmtap_output_write_back(const struct pmtap_output *output);

/* Closes only a file that it created. ENOENT: someone has removed it. */
int pmtap_output_close(struct pmtap_output *output);

/* See own_bytes_written in pmtap_plugin.h. A forked child's count starts again. */
uint64_t pmtap_output_bytes_written(void);
void pmtap_output_forget(void);

#endif
