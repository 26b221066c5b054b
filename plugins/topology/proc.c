/* This goes around libc's wrappers, which are cancellation points and which I/O hooks watch. */
#include "proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Atomic uint64_t bytes_read, counted_from;
static _Atomic long counted_thread;

struct proc_text proc_read(const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);

    struct proc_text content = {""};
    const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return content;
    const long length = syscall(SYS_read, file, content.text, sizeof content.text - 1);
    syscall(SYS_close, file);
    if (length > 0 && (!counted_thread || counted_thread != syscall(SYS_gettid)))
        bytes_read += (uint64_t)length;
    return content;
}

bool proc_list(const char *path, void (*visit)(void *context, const char *name), void *context)
{
    const long directory = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    struct dirent64 entries[16] = {0};
    long length;
    while ((length = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0) {
        for (const char *next = (char *)entries; next < (char *)entries + length;) {
            const struct dirent64 *entry = (const void *)next;
            if (entry->d_name[0] != '.')
                visit(context, entry->d_name);
            next += entry->d_reclen;
        }
    }
    syscall(SYS_close, directory);
    return length == 0;
}

/* The file leaves out the read that fetches it. */
static uint64_t read_by(long thread, bool is_caller)
{
    static const char label[] = "rchar:";
    const struct proc_text io = proc_read("/proc/self/task/%ld/io", thread);
    if (strncmp(io.text, label, strlen(label)) != 0)
        return 0;
    return strtoull(io.text + strlen(label), NULL, 10) + (is_caller ? strlen(io.text) : 0);
}

static uint64_t read_while_counted(long thread, bool is_caller)
{
    const uint64_t total = read_by(thread, is_caller);
    return total > counted_from ? total - counted_from : 0;
}

void proc_begin_counting_thread(void)
{
    const long thread = syscall(SYS_gettid);
    counted_from = read_by(thread, true);
    counted_thread = thread;
}

void proc_end_counting_thread(void)
{
    bytes_read += read_while_counted(counted_thread, true);
    counted_thread = 0;
}

/* As the counting ends this may be too high for a moment, which only delays the system backend's
 * figure. Too low would raise that for good. */
uint64_t proc_bytes_read(void)
{
    const long thread = counted_thread;
    const uint64_t under_way = thread ? read_while_counted(thread, false) : 0;
    return under_way + bytes_read;
}

void proc_forked(void)
{
    bytes_read = 0;
    counted_thread = 0;
}
