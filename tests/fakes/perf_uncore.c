/* Preloaded, this makes each CPU-wide perf event a file of three words: the count, and the times
 * enabled and running.
 *
 *   FAKE_UNCORE        the directory of those files, each named TYPE-CONFIG-CPU, CONFIG in hex
 *   FAKE_UNCORE_ERRNO  every such open fails with this error */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EVENT_BYTES = 3 * sizeof(uint64_t) };

static long open_file(const struct perf_event_attr *attr, int cpu)
{
    const char *error = getenv("FAKE_UNCORE_ERRNO");
    if (error || attr->exclude_user || attr->exclude_kernel || attr->exclude_hv) {
        errno = error ? (int)strtol(error, NULL, 10) : EINVAL;
        return -1;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%u-%llx-%d", getenv("FAKE_UNCORE"), attr->type, attr->config,
             cpu);
    return open(path, O_RDONLY | O_CLOEXEC);
}

static uint64_t id_of(long descriptor)
{
    struct stat file;
    return fstat((int)descriptor, &file) == 0 && file.st_size == EVENT_BYTES ? file.st_ino : 0;
}

/* The sanitizers call this while they start, before instrumented code can run. */
__attribute__((no_sanitize("address", "thread"), visibility("default"))) long syscall(long sysno,
                                                                                      ...)
{
    va_list rest;
    va_start(rest, sysno);
    const long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long);
    const long d = va_arg(rest, long), e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    if (sysno == SYS_perf_event_open && (int)b == -1)
        return open_file((const struct perf_event_attr *)a, (int)c);
    if (sysno == SYS_ioctl && b == (long)PERF_EVENT_IOC_ID && id_of(a)) {
        *(uint64_t *)c = id_of(a);
        return 0;
    }
    if (sysno == SYS_read && c == EVENT_BYTES && id_of(a))
        return pread((int)a, (void *)b, EVENT_BYTES, 0);
    return ((__typeof__(syscall) *)dlsym(RTLD_NEXT, "syscall"))(sysno, a, b, c, d, e, f);
}
