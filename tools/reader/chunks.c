#include "reader/chunks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEARCH_WINDOW 16384
#define BRIEF_SEARCH (256u << 10)

struct source source_in_memory(const void *bytes, size_t size)
{
    return (struct source){.memory = bytes, .descriptor = -1, .size = size};
}

int source_open(struct source *source, const char *path)
{
    *source = (struct source){.descriptor = -1};
    struct stat status;
    /* Merely opening a FIFO or a device has effects, so look first. */
    if (stat(path, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return EINVAL;
    source->descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (source->descriptor < 0)
        return errno;
    /* On NFS, only opening brings the size up to date. */
    fstat(source->descriptor, &status);
    source->size = (uint64_t)status.st_size;
    return 0;
}

void source_close(struct source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

bool has_recording_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, RECORDING_EXTENSION) == 0;
}

static bool holds(const struct source *source, uint64_t offset, uint64_t length)
{
    return offset <= source->size && length <= source->size - offset;
}

bool source_read(const struct source *source, uint64_t offset, void *bytes, size_t length)
{
    if (!holds(source, offset, length))
        return false;
    if (source->memory && length) {
        memcpy(bytes, source->memory + offset, length);
        return true;
    }
    for (size_t done = 0; done < length;) {
        ssize_t got =
            pread(source->descriptor, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static bool is_valid(const struct pmtap_chunk_header *header)
{
    bool is_small = header->type == PMTAP_CHUNK_TIMELINE || header->type == PMTAP_CHUNK_CLOCK;
    return header->sync == PMTAP_CHUNK_SYNC &&
           header->length <= (is_small ? PMTAP_TIMELINE_CHUNK_LIMIT : PMTAP_PROFILE_CHUNK_LIMIT) &&
           header->header_checksum ==
               pmtap_checksum(header, offsetof(struct pmtap_chunk_header, header_checksum));
}

enum chunk_state chunk_at(const struct source *source, uint64_t offset, struct chunk *chunk)
{
    chunk->offset = offset;
    if (!holds(source, offset, sizeof chunk->header))
        return CHUNK_CUT;
    if (!source_read(source, offset, &chunk->header, sizeof chunk->header) ||
        !is_valid(&chunk->header))
        return CHUNK_INVALID;
    bool is_whole = holds(source, offset + sizeof chunk->header, chunk->header.length);
    return is_whole ? CHUNK_WHOLE : CHUNK_CUT;
}

bool chunk_read(const struct source *source, const struct chunk *chunk, void *payload)
{
    const struct pmtap_chunk_header *header = &chunk->header;
    return source_read(source, chunk->offset + sizeof *header, payload, header->length) &&
           pmtap_checksum(payload, header->length) == header->payload_checksum;
}

/* The offset of the first valid chunk header from `offset` on, or the size of the file. */
static uint64_t find_header(const struct source *source, uint64_t offset)
{
    static const uint32_t sync = PMTAP_CHUNK_SYNC;
    struct pmtap_chunk_header header;
    uint8_t window[SEARCH_WINDOW];
    while (holds(source, offset, sizeof header)) {
        size_t length =
            holds(source, offset, sizeof window) ? sizeof window : source->size - offset;
        size_t starts = length - sizeof header + 1;
        bool is_readable = source_read(source, offset, window, length);
        for (size_t at = 0; is_readable && at < starts; at++) {
            if (memcmp(window + at, &sync, sizeof sync) != 0)
                continue;
            memcpy(&header, window + at, sizeof header);
            if (is_valid(&header))
                return offset + at;
        }
        offset += starts;
    }
    return source->size;
}

static bool is_intact(const struct pmtap_file_header *header)
{
    return memcmp(header->magic, PMTAP_FILE_MAGIC, sizeof header->magic) == 0 &&
           header->header_size >= sizeof *header &&
           header->checksum == pmtap_checksum(header, offsetof(struct pmtap_file_header, checksum));
}

/* An archive holds chunks too, but of several processes, and has a file header before the first. */
static bool has_lost_its_start(const struct source *source)
{
    struct source start = *source;
    if (source->is_unlikely && start.size > BRIEF_SEARCH)
        start.size = BRIEF_SEARCH;
    struct pmtap_file_header header;
    uint64_t first = find_header(&start, sizeof header);
    return first < start.size &&
           !(source_read(source, first - sizeof header, &header, sizeof header) &&
             is_intact(&header));
}

enum header_state source_header(const struct source *source, struct pmtap_file_header *header)
{
    memset(header, 0, sizeof *header);
    size_t length = source->size < sizeof *header ? source->size : sizeof *header;
    size_t magic_length = length < sizeof header->magic ? length : sizeof header->magic;
    bool has_magic = length && source_read(source, 0, header, length) &&
                     memcmp(header->magic, PMTAP_FILE_MAGIC, magic_length) == 0;
    if (has_magic && length == sizeof *header && is_intact(header))
        return header->version > PMTAP_FILE_VERSION ? HEADER_TOO_NEW : HEADER_VALID;

    *header = (struct pmtap_file_header){.header_size = sizeof *header};
    return has_magic || has_lost_its_start(source) ? HEADER_DAMAGED : HEADER_FOREIGN;
}

struct chunk_scan chunk_scan_start(const struct source *source)
{
    struct pmtap_file_header header;
    source_header(source, &header);
    return (struct chunk_scan){.source = source, .offset = header.header_size};
}

bool chunk_scan_next(struct chunk_scan *scan, struct chunk *chunk)
{
    while (scan->offset < scan->source->size) {
        enum chunk_state state = chunk_at(scan->source, scan->offset, chunk);
        if (state != CHUNK_WHOLE) {
            scan->is_cut |= state == CHUNK_CUT;
            scan->gaps += state == CHUNK_INVALID;
            scan->offset = find_header(scan->source, scan->offset + 1);
            continue;
        }
        scan->offset += sizeof chunk->header + chunk->header.length;
        uint16_t type = chunk->header.type;
        if (type >= PMTAP_CHUNK_PROFILE && type <= PMTAP_CHUNK_CLOCK)
            return true;
        if (type != PMTAP_CHUNK_PADDING && (chunk->header.flags & PMTAP_CHUNK_MUST_UNDERSTAND))
            scan->not_understood++;
    }
    return false;
}
