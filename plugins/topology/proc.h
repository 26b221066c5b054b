/* Small files of /proc and /sys, and a count of all that this backend reads. No heap. */
#ifndef PMTAP_TOPOLOGY_PROC_H
#define PMTAP_TOPOLOGY_PROC_H

#include <stdbool.h>
#include <stdint.h>

/* Empty if the file cannot be read. */
struct proc_text {
    char text[256];
};
struct proc_text proc_read(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Visits each name but the hidden ones. Returns false if the directory cannot be read. */
bool proc_list(const char *path, void (*visit)(void *context, const char *name), void *context);

/* Between these two, all that the calling thread reads is counted: hwloc does not tell. */
void proc_begin_counting_thread(void);
void proc_end_counting_thread(void);

uint64_t proc_bytes_read(void);

/* The kernel counts from zero in a child. */
void proc_forked(void);

#endif
