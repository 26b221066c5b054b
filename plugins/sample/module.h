/* A file whose code the process has mapped. Its unwind tables are read from the file and not from
 * memory, which the program may unmap at any moment. */
#ifndef PMTAP_SAMPLE_MODULE_H
#define PMTAP_SAMPLE_MODULE_H

#include <elf.h>
#include <pmtap_plugin.h>
#include <stdbool.h>

#define VDSO_NAME "[vdso]"

enum { SEGMENT_MAX = 8 };

struct segment {
    uint64_t address, offset, file_size, size;
};

struct module {
    uint64_t start, end, offset; /* of the mapping */
    const char *path;

    /* From module_describe on. Addresses are those of the process. */
    uint64_t serial;
    pmtap_id id; /* 0 if the file cannot be read as ELF */
    uint64_t bias;
    uint64_t index, index_entries; /* .eh_frame_hdr, with 0 entries if there is none to use */
    unsigned segment_count;
    struct segment segments[SEGMENT_MAX];
};

/* The index's table follows a header of this size, and has two 32-bit offsets in each entry. */
enum { INDEX_HEADER_SIZE = 12, INDEX_ENTRY_SIZE = 8 };

void module_describe(struct module *module, const pmtap_host *host);

/* The word as the file has it, without relocations. */
bool module_read_word(const struct module *module, uint64_t address, uint64_t *word);

/* Reads from any file, and adds to module_bytes_read. Returns the length, or -1. */
long module_read_at(int file, void *bytes, size_t size, uint64_t offset);

uint64_t module_bytes_read(void);

#endif
