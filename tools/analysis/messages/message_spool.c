#include "analysis/messages/message_spool.h"

#include "reader/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

size_t spool_budget = (size_t)16 << 20;

void spool_init(struct spool *spool, size_t bin_count)
{
    *spool = (struct spool){.bin_count = bin_count, .file = -1};
    spool->bins = allocate(bin_count, sizeof *spool->bins);
}

void spool_add_bin(struct spool *spool)
{
    (void)APPEND(spool->bins, spool->bin_count);
}

void spool_free(struct spool *spool)
{
    for (size_t i = 0; i < spool->bin_count; i++) {
        free(spool->bins[i].extents);
        parcel_free(&spool->bins[i].tail);
    }
    free(spool->bins);
    if (spool->file >= 0)
        close(spool->file);
}

static int open_temporary_file(void)
{
    const char *directory = getenv("TMPDIR");
    char *path = string_format("%s/" TEMPORARY_PREFIX "XXXXXX",
                               directory && *directory ? directory : "/tmp");
    int file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    free(path);
    return file;
}

static bool write_extent(struct spool *spool, struct spool_bin *bin, const uint8_t *bytes,
                         size_t length)
{
    if (spool->file < 0 && !spool->is_stuck)
        spool->file = open_temporary_file();
    for (size_t done = 0; done < length && !spool->is_stuck;) {
        ssize_t written =
            pwrite(spool->file, bytes + done, length - done, (off_t)(spool->file_length + done));
        if (written > 0)
            done += (size_t)written;
        else
            spool->is_stuck = !written || errno != EINTR;
    }
    if (spool->is_stuck)
        return false;
    *APPEND(bin->extents, bin->extent_count) = (struct spool_extent){spool->file_length, length};
    spool->file_length += length;
    return true;
}

static void write_tails(struct spool *spool)
{
    for (size_t i = 0; i < spool->bin_count; i++) {
        struct spool_bin *bin = &spool->bins[i];
        if (bin->tail.length && write_extent(spool, bin, bin->tail.bytes, bin->tail.length)) {
            parcel_free(&bin->tail);
            bin->tail = (struct parcel){0};
        }
    }
    spool->held = 0;
}

void spool_put(struct spool *spool, size_t bin, const void *bytes, size_t length)
{
    if (spool->held + length > spool_budget && !spool->is_stuck)
        write_tails(spool);
    if (!length || (length > spool_budget && write_extent(spool, &spool->bins[bin], bytes, length)))
        return;
    parcel_put(&spool->bins[bin].tail, bytes, length);
    spool->held += length;
}

/* Like memory, what was written has to be there. */
static void read_extent(const struct spool *spool, struct spool_extent extent, uint8_t *bytes)
{
    for (size_t done = 0; done < extent.length;) {
        ssize_t got =
            pread(spool->file, bytes + done, extent.length - done, (off_t)(extent.offset + done));
        if (got > 0) {
            done += (size_t)got;
        } else if (!got || errno != EINTR) {
            fprintf(stderr, "pmtap: cannot read its temporary file: %s\n",
                    strerror(got ? errno : EIO));
            exit(1);
        }
    }
}

struct parcel spool_read(const struct spool *spool, size_t bin)
{
    const struct spool_bin *from = &spool->bins[bin];
    struct parcel all = {.capacity = from->tail.length};
    for (size_t i = 0; i < from->extent_count; i++)
        all.capacity += from->extents[i].length;
    all.bytes = reallocate(NULL, all.capacity, 1);
    for (size_t i = 0; i < from->extent_count; i++) {
        read_extent(spool, from->extents[i], all.bytes + all.length);
        all.length += from->extents[i].length;
    }
    if (from->tail.length)
        memcpy(all.bytes + all.length, from->tail.bytes, from->tail.length);
    all.length = all.capacity;
    return all;
}

bool spool_read_piece(const struct spool *spool, size_t bin, size_t index, struct parcel *piece)
{
    const struct spool_bin *from = &spool->bins[bin];
    *piece = (struct parcel){0};
    if (index < from->extent_count) {
        size_t length = from->extents[index].length;
        *piece = (struct parcel){reallocate(NULL, length, 1), length, length, 0};
        read_extent(spool, from->extents[index], piece->bytes);
    } else if (index == from->extent_count) {
        parcel_put(piece, from->tail.bytes, from->tail.length);
    }
    return piece->length != 0;
}

void spool_put_array(struct spool *spool, size_t bin, const void *items, size_t count, size_t size)
{
    spool_put(spool, bin, &count, sizeof count);
    spool_put(spool, bin, items, count * size);
}

void *parcel_take_array(struct parcel *parcel, size_t *count, size_t size)
{
    parcel_take(parcel, count, sizeof *count);
    void *items = reallocate(NULL, *count, size);
    if (*count)
        parcel_take(parcel, items, *count * size);
    return items;
}

void shuffle_init(struct spool *shuffle, uint32_t rounds)
{
    spool_init(shuffle, (size_t)rounds * team_size());
}

void shuffle_put(struct spool *shuffle, uint32_t round, uint32_t member, const void *bytes,
                 size_t length)
{
    spool_put(shuffle, (size_t)round * team_size() + member, bytes, length);
}

struct parcel shuffle_take(const struct spool *shuffle, uint32_t round)
{
    struct parcel *parcels = parcels_new();
    for (uint32_t i = 0; i < team_size(); i++)
        parcels[i] = spool_read(shuffle, (size_t)round * team_size() + i);
    team_exchange(parcels);
    struct parcel all = parcels[0];
    parcels[0] = (struct parcel){0};
    for (uint32_t i = 1; i < team_size(); i++)
        if (parcels[i].length)
            parcel_put(&all, parcels[i].bytes, parcels[i].length);
    parcels_free(parcels);
    return all;
}
