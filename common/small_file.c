#include "small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int small_file_open(int directory, const char *name, int flags)
{
    const long file = syscall(SYS_openat, directory, name, O_RDONLY | O_CLOEXEC | flags);
    return file < 0 ? -errno : (int)file;
}

void small_file_close(int descriptor)
{
    if (descriptor >= 0)
        syscall(SYS_close, descriptor);
}

long small_file_read(int directory, const char *name, void *bytes, size_t size)
{
    const int file = small_file_open(directory, name, 0);
    if (file < 0)
        return file;
    const long length = syscall(SYS_read, file, bytes, size), result = length < 0 ? -errno : length;
    small_file_close(file);
    return result;
}

void small_file_trim(char *text, size_t length)
{
    while (length && strchr(" \t\n", text[length - 1]))
        length--;
    text[length] = '\0';
}

const char *listing_next(struct listing *listing)
{
    while (listing->directory >= 0) {
        if (listing->offset >= listing->size) {
            listing->offset = 0;
            listing->size = syscall(SYS_getdents64, listing->directory, listing->entries,
                                    sizeof listing->entries);
            if (listing->size <= 0)
                break;
        }
        const struct dirent64 *entry = (const void *)(listing->entries + listing->offset);
        listing->offset += entry->d_reclen;
        if (entry->d_name[0] != '.')
            return entry->d_name;
    }
    return NULL;
}
