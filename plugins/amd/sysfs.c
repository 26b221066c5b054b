#include "sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic uint64_t bytes_read;

static bool join(char path[PATH_MAX], const struct directory *directory, const char *name)
{
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s/%s", directory->root, directory->path, name) < PATH_MAX;
}

static long open_in(const struct directory *directory, const char *name)
{
    char path[PATH_MAX];
    return join(path, directory, name) ? syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC)
                                       : -1;
}

int sysfs_access(const struct directory *directory, const char *name, int mode)
{
    char path[PATH_MAX];
    return join(path, directory, name) && access(path, mode) == 0 ? 0 : errno;
}

/* One read: the kernel makes the whole file at once. */
int sysfs_read(const struct directory *directory, const char *name, void *bytes, size_t *size)
{
    const size_t room = *size;
    *size = 0;
    const long file = open_in(directory, name);
    if (file < 0)
        return errno;
    const long length = syscall(SYS_read, file, bytes, room);
    const int error = length < 0 ? errno : 0;
    *size = length < 0 ? 0 : (size_t)length;
    atomic_fetch_add(&bytes_read, *size);
    syscall(SYS_close, file);
    return error;
}

int sysfs_read_text(const struct directory *directory, const char *name, char *text, size_t size)
{
    size_t length = size - 1;
    const int error = sysfs_read(directory, name, text, &length);
    while (length && strchr(" \t\n", text[length - 1]))
        length--;
    text[length] = '\0';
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
    _Alignas(struct dirent64) char entries[1024];
    const long file = open_in(directory, name);
    if (file < 0)
        return false;
    const long size = syscall(SYS_getdents64, file, entries, sizeof entries);
    syscall(SYS_close, file);
    for (long offset = 0; offset < size;) {
        const struct dirent64 *entry = (const void *)(entries + offset);
        offset += entry->d_reclen;
        if (strncmp(entry->d_name, name, strlen(name)) != 0)
            continue;
        found->root = directory->root;
        return snprintf(found->path, sizeof found->path, "%s/%s/%s", directory->path, name,
                        entry->d_name) < (int)sizeof found->path;
    }
    return false;
}

uint64_t sysfs_bytes_read(void)
{
    return atomic_load(&bytes_read);
}
