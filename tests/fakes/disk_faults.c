/* Preloaded, it spoils the writes of a recording. DISK_FAULT is KIND:NUMBER; writes count from 1.
 *
 *   full:N      the Nth write and all later ones fail with ENOSPC
 *   once:N      only the Nth fails, with EIO
 *   room:BYTES  a file cannot grow past this, but can be overwritten
 *   short:BYTES every other write is interrupted, and the rest take at most this much
 *   slow:US     each write takes this long
 *   hang:N      the Nth write waits until the FIFO "hang" has been opened and closed for writing
 *   close:0     closing a recording fails with EDQUOT
 *   shm:MB      every tmpfs holds 1000 MB, of which this much is free */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static long writes;
static _Thread_local int written_descriptor = -1;

static bool is_fault(const char *kind, long *number)
{
    const char *fault = getenv("DISK_FAULT");
    size_t length = strlen(kind);
    if (!fault || strncmp(fault, kind, length) != 0 || fault[length] != ':')
        return false;
    *number = strtol(fault + length + 1, NULL, 10);
    return true;
}

static int fail(int error)
{
    errno = error;
    return -1;
}

static void hang(void)
{
    char byte;
    long fifo = syscall(SYS_openat, AT_FDCWD, "hang", O_RDONLY);
    syscall(SYS_read, fifo, &byte, 1);
    syscall(SYS_close, fifo);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT ssize_t pwrite(int descriptor, const void *bytes, size_t length, off_t offset)
{
    long number, nth = ++writes;
    written_descriptor = descriptor;
    if (is_fault("full", &number) && nth >= number)
        return fail(ENOSPC);
    if (is_fault("once", &number) && nth == number)
        return fail(EIO);
    if (is_fault("room", &number) && offset + (off_t)length > number) {
        if (offset >= number)
            return fail(ENOSPC);
        length = (size_t)(number - offset);
    }
    if (is_fault("short", &number)) {
        if (nth % 2)
            return fail(EINTR);
        length = length < (size_t)number ? length : (size_t)number;
    }
    if (is_fault("slow", &number))
        usleep((useconds_t)number);
    if (is_fault("hang", &number) && nth == number)
        hang();
    return syscall(SYS_pwrite64, descriptor, bytes, length, offset);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int close(int descriptor)
{
    long unused;
    int result = (int)syscall(SYS_close, descriptor);
    return descriptor == written_descriptor && is_fault("close", &unused) ? fail(EDQUOT) : result;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int fstatfs(int descriptor, struct statfs *space)
{
    long megabytes;
    int result = (int)syscall(SYS_fstatfs, descriptor, space);
    if (result == 0 && is_fault("shm", &megabytes)) {
        space->f_bsize = 1 << 20;
        space->f_blocks = 1000;
        space->f_bavail = space->f_bfree = (fsblkcnt_t)megabytes;
    }
    return result;
}
