/* A recording's file header and chunks, from a descriptor or from memory. */
#ifndef PMTAP_READER_CHUNKS_H
#define PMTAP_READER_CHUNKS_H

#include "format.h"

#include <stdbool.h>

#define RECORDING_EXTENSION ".pmtap"

struct source {
    const uint8_t *memory; /* null: read the descriptor */
    int descriptor;
    uint64_t size;
    bool is_unlikely; /* to be a recording: without a header, only its start is searched */
};

bool has_recording_name(const char *path);

struct source source_in_memory(const void *bytes, size_t size);

/* Opens a regular file. Returns 0 or an errno value, and never blocks on a FIFO. */
int source_open(struct source *source, const char *path);
void source_close(struct source *source);

/* Whether all `length` bytes could be read. */
bool source_read(const struct source *source, uint64_t offset, void *bytes, size_t length);

enum header_state {
    HEADER_VALID,
    HEADER_DAMAGED, /* or cut; `header` then has no id and no profile offsets */
    HEADER_TOO_NEW,
    HEADER_FOREIGN
};

enum header_state source_header(const struct source *source, struct pmtap_file_header *header);

struct chunk {
    struct pmtap_chunk_header header;
    uint64_t offset; /* of the header */
};

enum chunk_state { CHUNK_WHOLE, CHUNK_CUT, CHUNK_INVALID };

/* Reads and checks a chunk's header, and that its payload is within the limits and the file. */
enum chunk_state chunk_at(const struct source *source, uint64_t offset, struct chunk *chunk);

/* Reads header.length bytes into `payload`. Returns whether their checksum is right. */
bool chunk_read(const struct source *source, const struct chunk *chunk, void *payload);

/* Walks a file's chunks in order, resuming after damage. It owns nothing. */
struct chunk_scan {
    const struct source *source;
    uint64_t offset;
    uint64_t gaps;           /* stretches without a valid chunk header that were skipped */
    uint64_t not_understood; /* chunks of an unknown type that a reader must understand */
    bool is_cut;             /* the file ends inside a chunk */
};

struct chunk_scan chunk_scan_start(const struct source *source);

/* The next whole profile, timeline or clock chunk. Its payload is not checked until chunk_read. */
bool chunk_scan_next(struct chunk_scan *scan, struct chunk *chunk);

#endif
