/* Writes the recording of a process that never ran: one thread, with a nanosecond for a tick. */
#ifndef PMTAP_BENCH_FORGED_FILE_H
#define PMTAP_BENCH_FORGED_FILE_H

#include "format.h"

#include <pmtap_hook.h>
#include <stdbool.h>
#include <stdio.h>

enum { FORGED_PATHS = 64, FORGED_BYTES = 1 << 16 };

struct forged_process {
    const char *host, *run_id;
    uint32_t rank, size;
    uint64_t start_ns, start_realtime_ns;
};

struct encoding {
    uint8_t bytes[FORGED_BYTES];
    size_t length;
};

struct forged_file {
    FILE *out;
    struct forged_process process;
    struct forged_path {
        const char *name;
        uint32_t up;
        bool is_call;
        uint64_t calls, ticks, first_begin, last_begin, last_end, bytes_out, bytes_in;
    } paths[FORGED_PATHS]; /* by node */
    uint32_t path_count, open;
    struct encoding chunk;
    uint64_t sequence, time_base, ticks;
};

/* Both return false, with errno, if the file could not be written. */
bool forged_open(struct forged_file *file, const char *path, struct forged_process process);
bool forged_close(struct forged_file *file);

/* Times are those of the process's clock, and never go back. A name is known by its address. */
void forged_begin(struct forged_file *file, uint64_t ns, const char *name);
void forged_end(struct forged_file *file, uint64_t ns);

/* Makes the innermost region a call of "mpi". `message` may be null; its `started` is a time. */
void forged_message(struct forged_file *file, uint64_t ns, const pmtap_message *message);

#endif
