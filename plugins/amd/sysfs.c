#include "sysfs.h"

#include "small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic uint64_t bytes_read;

static bool join(char path[PATH_MAX], const struct directory *directory, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s/%s", directory->root, directory->path, name) < PATH_MAX;
}

int sysfs_access(const struct directory *directory, const char *name, int mode)
{
    char path[PATH_MAX];
    return join(path, directory, name) && access(path, mode) == 0 ? 0 : errno;
}

int sysfs_read(const struct directory *directory, const char *name, void *bytes, size_t *size)
{
    char path[PATH_MAX];
    const long length =
        join(path, directory, name) ? small_file_read(AT_FDCWD, path, bytes, *size) : -errno;
    *size = length < 0 ? 0 : (size_t)length;
    atomic_fetch_add(&bytes_read, *size);
    return length < 0 ? (int)-length : 0;
}

int sysfs_read_text(const struct directory *directory, const char *name, char *text, size_t size)
{
    size_t length = size - 1;
    const int error = sysfs_read(directory, name, text, &length);
    small_file_trim(text, length);
    return error;
}

int sysfs_read_number(const struct directory *directory, const char *name, int64_t *number)
{
    char text[32], *end;
    const int error = sysfs_read_text(directory, name, text, sizeof text);
    if (error)
        return error;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno || end == text || *end ? EBADMSG : 0;
}

bool sysfs_find_numbered(const struct directory *directory, const char *name,
                         struct directory *found)
{
    char path[PATH_MAX];
    if (!join(path, directory, name))
        return false;
    struct listing listing = {.directory = small_file_open(AT_FDCWD, path, O_DIRECTORY)};
    const char *entry = listing_next(&listing);
    while (entry && strncmp(entry, name, strlen(name)) != 0)
        entry = listing_next(&listing);
    small_file_close(listing.directory);
    found->root = directory->root;
    return entry && snprintf(found->path, sizeof found->path, "%s/%s/%s", directory->path, name,
                             entry) < (int)sizeof found->path;
}

uint64_t sysfs_bytes_read(void)
{
    return atomic_load(&bytes_read);
}
