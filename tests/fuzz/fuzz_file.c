/* The reader, report, export and replay. An input is up to four recordings, laid end to end. */
#include "fuzz.h"

#include <string.h>

#include "format.h"

enum { CHUNK_HEADER = sizeof(struct pmtap_chunk_header) };

static uint8_t *next_sync_word(uint8_t *from, uint8_t *end)
{
    static const uint32_t sync = PMTAP_CHUNK_SYNC;
    uint8_t *found = memmem(from, (size_t)(end - from), &sync, sizeof sync);
    return found ? found : end;
}

/* Makes each chunk reach to the next, and gives it and the file valid checksums and offsets. */
static void reseal(uint8_t *file, size_t size)
{
    struct pmtap_file_header header;
    pmtap_file_header_init(&header, file + offsetof(struct pmtap_file_header, recording));
    uint8_t *end = file + size, *at = next_sync_word(file + sizeof header, end);
    for (size_t profiles = 0; end - at >= CHUNK_HEADER;) {
        struct pmtap_chunk_header chunk;
        uint8_t *payload = at + CHUNK_HEADER, *next = next_sync_word(payload, end);
        memcpy(&chunk, at, sizeof chunk);
        chunk.length = (uint32_t)(next - payload);
        pmtap_chunk_seal(&chunk, payload);
        memcpy(at, &chunk, sizeof chunk);
        if (chunk.type == PMTAP_CHUNK_PROFILE)
            header.profile_offset[profiles++ % 2] = (uint64_t)(at - file);
        at = next;
    }
    memcpy(file, &header, sizeof header);
}

/* Most mutants are resealed, or none would get past the checksums. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    size = LLVMFuzzerMutate(data, size, max_size);
    for (size_t done = 0, length; seed % 16 && done < size; done += length) {
        length = first_file_size(data + done, size - done);
        if (length >= sizeof(struct pmtap_file_header))
            reseal(data + done, length);
    }
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_commands(data, size, false);
    return 0;
}
