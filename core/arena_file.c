#include "arena_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "message.h"

/* Those under /proc/self go when the main thread exits. */
#define DESCRIPTOR_LINKS "/proc/thread-self/fd"
#define LEFT_FOR_APPLICATIONS (UINT64_C(256) << 20)

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static int create(struct pmtap_arena_file *file, const char *directory)
{
    /* Without a name until it is whole, a kill during start-up leaves nothing behind. */
    file->descriptor = access(DESCRIPTOR_LINKS, F_OK) == 0
                           ? open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600)
                           : -1;
    if (file->descriptor < 0) {
        file->descriptor = open(file->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
        if (file->descriptor < 0)
            return errno;
        file->is_named = true;
    }
    file->is_locked = flock(file->descriptor, LOCK_EX | LOCK_NB) == 0;
    return 0;
}

/* The kernel maps written pages sixteen to a fault, and merely reserved ones singly. Returns
 * whether all are written. */
static bool write_zeros(int descriptor, uint64_t size)
{
    enum { PIECES = 32 };
    static uint8_t zeros[16 << 10];
    struct iovec pieces[PIECES];
    for (ssize_t written; size; size -= (uint64_t)written) {
        int count = 0;
        for (uint64_t left = size; left && count < PIECES; left -= pieces[count++].iov_len)
            pieces[count] = (struct iovec){zeros, pmtap_min(left, sizeof zeros)};
        if ((written = writev(descriptor, pieces, count)) <= 0)
            return false;
    }
    return true;
}

/* Applications need shared memory too, so half of it always stays free. */
static int reserve(int descriptor, uint64_t size, uint64_t left_free)
{
    struct statfs space;
    if (size > pmtap_file_size_limit())
        return EFBIG;
    bool is_memory = fstatfs(descriptor, &space) == 0 && space.f_type == TMPFS_MAGIC;
    if (is_memory && space.f_blocks) {
        uint64_t unit = (uint64_t)space.f_bsize;
        if (space.f_bavail * unit < size + pmtap_max(left_free, space.f_blocks * unit / 2))
            return ENOSPC;
    }
    if (is_memory && write_zeros(descriptor, size))
        return 0;
    /* A sparse file would raise SIGBUS once the file system is full. */
    int error;
    for (int attempt = 0;
         (error = posix_fallocate(descriptor, 0, (off_t)size)) == EINTR && attempt < 100;)
        attempt++;
    if (error && ftruncate(descriptor, 0) == 0)
        lseek(descriptor, 0, SEEK_SET);
    return error;
}

static void abandon(struct pmtap_arena_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->is_named)
        unlink(file->path);
    *file = (struct pmtap_arena_file){.descriptor = -1};
}

static void *map_private(size_t size)
{
    void *memory = mmap(NULL, size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* The first `shared_size` bytes are the file's. */
static void *map_file(int descriptor, size_t shared_size, size_t size)
{
    void *memory = shared_size < size ? map_private(size) : NULL;
    if (shared_size < size && !memory)
        return NULL;
    void *shared = mmap(memory, shared_size, READ_WRITE,
                        MAP_SHARED | MAP_POPULATE | (memory ? MAP_FIXED : 0), descriptor, 0);
    if (shared != MAP_FAILED)
        return shared;
    if (memory)
        munmap(memory, size);
    return NULL;
}

void *pmtap_arena_map(struct pmtap_arena_file *file, const struct pmtap_arena *measured,
                      const char *directory, const char *id)
{
    *file = (struct pmtap_arena_file){.descriptor = -1};
    if (!directory)
        return map_private(measured->size);
    snprintf(file->path, sizeof file->path,
             "%.3900s/" PMTAP_ARENA_PREFIX "%u-%s" PMTAP_ARENA_SUFFIX, directory, geteuid(), id);

    size_t shared_size = measured->size;
    int error = create(file, directory);
    int shortage = error ? 0 : reserve(file->descriptor, shared_size, LEFT_FOR_APPLICATIONS);
    if (shortage) {
        shared_size = measured->totals_size;
        error = reserve(file->descriptor, shared_size, 0);
    }
    void *memory = error ? NULL : map_file(file->descriptor, shared_size, measured->size);
    if (!memory) {
        error = error ? error : errno;
        abandon(file);
        memory = map_private(measured->size);
        if (memory)
            pmtap_warn(PMTAP_E_UNSUPPORTED,
                       "cannot keep the arena in %.500s (%s), so a kill would lose all since the "
                       "last flush; set arena_dir",
                       directory, pmtap_error_text(error));
        return memory;
    }
    if (shared_size < measured->size)
        pmtap_warn(PMTAP_E_UNSUPPORTED,
                   "%.500s has room for the totals only (%s), so a kill would lose the timeline "
                   "since the last flush; set arena_dir",
                   directory, pmtap_error_text(shortage));
    return memory;
}

void pmtap_arena_publish(struct pmtap_arena_file *file)
{
    if (!file->path[0])
        return;
    char link[sizeof DESCRIPTOR_LINKS + 16];
    snprintf(link, sizeof link, DESCRIPTOR_LINKS "/%d", file->descriptor);
    if (file->is_named || linkat(AT_FDCWD, link, AT_FDCWD, file->path, AT_SYMLINK_FOLLOW) == 0) {
        close(file->descriptor);
        return;
    }
    pmtap_warn(PMTAP_E_UNSUPPORTED,
               "cannot name the arena (%s), so a kill would lose all since the last flush",
               pmtap_error_text(errno));
    abandon(file);
}

static void copy_part(uint8_t *copy, const struct pmtap_arena *arena, const void *start,
                      const void *end)
{
    const uint8_t *first = start;
    memcpy(copy + (first - (uint8_t *)arena->header), first,
           (size_t)((const uint8_t *)end - first));
}

/* Other threads may be writing, but the caller relies only on its own thread's part. Each page
 * costs a fault, and a shell that blocks SIGCHLD comes here for every command. */
void *pmtap_arena_copy(const struct pmtap_arena *arena)
{
    void *copy = mmap(NULL, arena->size, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    copy_part(copy, arena, arena->header, arena->header + 1);
    copy_part(copy, arena, arena->threads, arena->threads + pmtap_thread_end(arena));
    copy_part(copy, arena, arena->nodes, pmtap_node_at(arena, pmtap_node_end(arena)));
    copy_part(copy, arena, arena->links, arena->blocks + arena->sizes.blocks);
    return copy;
}
