#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sync.h"

enum { PAGE = 4096, SLOT_SIZE_MIN = 2 * PAGE, HEADER = sizeof(struct pmtap_chunk_header) };

/* Twice the bytes, plus one during a write. */
static uint64_t written_state;

uint64_t pmtap_output_bytes_written(void)
{
    uint64_t state = pmtap_acquire(&written_state);
    return state & 1 ? UINT64_MAX : state >> 1;
}

void pmtap_output_forget(void)
{
    written_state = 0;
}

/* Some file systems never count any. */
static bool has_links(const struct pmtap_output *output)
{
    struct stat status;
    return fstat(output->descriptor, &status) == 0 && status.st_nlink;
}

static int open_file(struct pmtap_output *output, int flags)
{
    char path[PMTAP_PATH_SIZE];
    if (snprintf(path, sizeof path, "%s/%s", output->directory, output->file_name) >=
        (int)sizeof path)
        return ENAMETOOLONG;
    output->descriptor = pmtap_open_high(path, O_WRONLY | flags);
    if (output->descriptor < 0)
        return errno;
    output->identity = pmtap_file_identity(output->descriptor);
    output->is_created = true;
    output->had_links = has_links(output);
    return 0;
}

/* In a shared table, the application may have closed our descriptor and reused its number. */
static bool holds_its_file(const struct pmtap_output *output)
{
    return !output->is_created || pmtap_file_identity(output->descriptor) == output->identity;
}

static int write_at(struct pmtap_output *output, const void *bytes, size_t length, uint64_t offset)
{
    if (offset + length > pmtap_file_size_limit())
        return EFBIG;
    int error = holds_its_file(output) ? 0 : open_file(output, 0);
    for (size_t done = 0; done < length && !error;) {
        pmtap_fetch_add(&written_state, 1);
        ssize_t written = pwrite(output->descriptor, (const uint8_t *)bytes + done, length - done,
                                 (off_t)(offset + done));
        if (written <= 0)
            error = written == 0 ? ENOSPC : errno == EINTR ? 0 : errno;
        size_t progress = written > 0 ? (size_t)written : 0;
        pmtap_fetch_add(&written_state, 2 * progress - 1);
        done += progress;
    }
    return error;
}

/* Half a chunk at the end would read as damage. */
static int cut_back(struct pmtap_output *output, int error)
{
    while (holds_its_file(output) && ftruncate(output->descriptor, (off_t)output->length) != 0 &&
           errno == EINTR)
        continue;
    return error;
}

int pmtap_output_append(struct pmtap_output *output, const void *bytes, size_t length)
{
    int error = output->write ? output->write(output->sink, bytes, length)
                              : write_at(output, bytes, length, output->length);
    if (error)
        return output->write ? error : cut_back(output, error);
    output->length += length;
    return 0;
}

int pmtap_output_open(struct pmtap_output *output)
{
    if (output->length)
        return 0;
    int error = 0;
    if (output->directory && !output->is_created) {
        error = open_file(output, O_CREAT | O_EXCL);
        if (error == ENOENT && !(error = pmtap_make_directory(output->directory)))
            error = open_file(output, O_CREAT | O_EXCL);
    }
    struct pmtap_file_header header;
    pmtap_file_header_init(&header, output->recording);
    return error ? error : pmtap_output_append(output, &header, sizeof header);
}

/* Writes the chunk, and the header of the padding that fills the rest of the slot. */
static int fill_slot(struct pmtap_output *output, uint64_t offset, uint64_t size, uint8_t *chunk,
                     size_t length)
{
    struct pmtap_chunk_header padding = {.type = PMTAP_CHUNK_PADDING};
    padding.length = (uint32_t)(size - length - HEADER);
    pmtap_chunk_seal(&padding, NULL);
    memcpy(chunk + length, &padding, HEADER);
    return write_at(output, chunk, length + HEADER, offset);
}

/* Writing the zeros claims the space, so that a disk that fills up later cannot cost the totals. */
static int add_slot(struct pmtap_output *output, unsigned slot, uint64_t size, uint8_t *chunk,
                    size_t length)
{
    static uint8_t zeros[16 * PAGE];
    uint64_t offset = output->length;
    int error = fill_slot(output, offset, size, chunk, length);
    for (uint64_t done = length + HEADER; done < size && !error; done += sizeof zeros)
        error = write_at(output, zeros, pmtap_min(sizeof zeros, size - done), offset + done);
    if (!error)
        error = write_at(output, &offset, sizeof offset,
                         offsetof(struct pmtap_file_header, profile_offset) + slot * sizeof offset);
    if (error)
        return cut_back(output, error);
    output->slots[slot].offset = offset;
    output->slots[slot].size = size;
    output->length += size;
    return 0;
}

static int write_slot(struct pmtap_output *output, uint8_t *chunk, size_t length, bool is_final)
{
    unsigned slot = output->next_slot;
    uint64_t needed = length + HEADER;
    int error;
    if (needed <= output->slots[slot].size) {
        error =
            fill_slot(output, output->slots[slot].offset, output->slots[slot].size, chunk, length);
    } else {
        uint64_t roomy = pmtap_max(SLOT_SIZE_MIN, pmtap_round_up(2 * needed, PAGE));
        error = add_slot(output, slot, is_final ? needed : roomy, chunk, length);
        if (error && !is_final)
            error = add_slot(output, slot, needed, chunk, length);
    }
    /* After a failure, the other slot holds the only good profile. */
    if (!error)
        output->next_slot = !slot;
    return error;
}

int pmtap_output_profile(struct pmtap_output *output, uint8_t *chunk, size_t length, bool is_final)
{
    if (output->write)
        return pmtap_output_append(output, chunk, length);
    int error = write_slot(output, chunk, length, is_final);
    /* The second copy is a spare, so its failure is none. */
    if (!error && (is_final || output->slots[output->next_slot].size < length + HEADER))
        write_slot(output, chunk, length, is_final);
    return error;
}

void pmtap_output_write_back(const struct pmtap_output *output)
{
    if (output->is_created && holds_its_file(output))
        sync_file_range(output->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

int pmtap_output_close(struct pmtap_output *output)
{
    if (!output->is_created || !holds_its_file(output))
        return 0;
    int error = output->had_links && !has_links(output) ? ENOENT : 0;
    /* Network file systems report a full disk only here. */
    return close(output->descriptor) == 0 || errno == EINTR ? error : errno;
}
