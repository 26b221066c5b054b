/* The small files and directories of sysfs and procfs. No heap, no cancellation point, and hidden
 * from I/O hooks. A name is relative to `directory`, a descriptor or AT_FDCWD. */
#ifndef PMTAP_COMMON_SMALL_FILE_H
#define PMTAP_COMMON_SMALL_FILE_H

#include <dirent.h>
#include <stddef.h>

/* For reading, close-on-exec. Returns a descriptor, or a negative errno value. */
int small_file_open(int directory, const char *name, int flags);

/* Ignores a negative descriptor. */
void small_file_close(int descriptor);

/* One read, since the kernel makes the whole file at once. Returns its length, or a negative errno
 * value. */
long small_file_read(int directory, const char *name, void *bytes, size_t size);

/* Terminates `length` bytes of text, before the white space at their end. */
void small_file_trim(char *text, size_t length);

struct listing {
    int directory;
    long size, offset;
    _Alignas(struct dirent64) char entries[2048];
};

/* Start with only `directory` set. Skips hidden names, and gives null at the end. */
const char *listing_next(struct listing *listing);

#endif
