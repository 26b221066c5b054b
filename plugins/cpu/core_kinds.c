#include "core_kinds.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the number that a PMU's file starts with, or -1. */
static long read_number(long devices, const char *pmu, const char *name)
{
    char path[sizeof(struct dirent64)], text[16] = "";
    snprintf(path, sizeof path, "%.255s/%.8s", pmu, name);
    const long file = syscall(SYS_openat, devices, path, O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        syscall(SYS_read, file, text, sizeof text - 1);
        syscall(SYS_close, file);
    }
    return text[0] >= '0' && text[0] <= '9' ? strtol(text, NULL, 10) : -1;
}

unsigned pmtap_cpu_find_core_kinds(uint32_t types[MAX_CORE_KINDS])
{
    const long devices = syscall(SYS_openat, AT_FDCWD, "/sys/bus/event_source/devices",
                                 O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (devices < 0)
        return 0;
    _Alignas(struct dirent64) char entries[2048];
    unsigned count = 0;
    for (long size; (size = syscall(SYS_getdents64, devices, entries, sizeof entries)) > 0;) {
        for (long offset = 0; offset < size && count < MAX_CORE_KINDS;) {
            const struct dirent64 *entry = (const void *)(entries + offset);
            offset += entry->d_reclen;
            /* Uncore PMUs have "cpumask" instead, and the list is empty if all are offline. */
            if (read_number(devices, entry->d_name, "cpus") < 0)
                continue;
            const long type = read_number(devices, entry->d_name, "type");
            if (type >= 0)
                types[count++] = (uint32_t)type;
        }
    }
    syscall(SYS_close, devices);
    return count;
}
