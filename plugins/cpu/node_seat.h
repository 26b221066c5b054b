/* Elects the process that samples for a node: the one that holds a name among Linux's abstract
 * sockets. The kernel frees the name however its holder ends, and there is no file to leave behind.
 * Nothing listens, so nothing can connect.
 *
 * Where in doubt, processes get different names. Then several sample, which the report allows for;
 * two runs with one name would leave one of them without samples. */
#ifndef PMTAP_CPU_NODE_SEAT_H
#define PMTAP_CPU_NODE_SEAT_H

#include "pmtap_plugin.h"

#include <stdbool.h>

struct seat {
    uint64_t key;
    int descriptor;
    uint64_t inode; /* by which we know the descriptor; 0 without one */
};

/* In open: the seat of this user's run. */
struct seat pmtap_cpu_seat_of_run(const pmtap_host *host);

/* Processes share a seat only if they give the same texts here. */
void pmtap_cpu_narrow_seat(struct seat *seat, const char *text);

/* False only if another process has it. No heap. */
bool pmtap_cpu_take_seat(struct seat *seat);

/* Async-signal-safe. */
void pmtap_cpu_leave_seat(struct seat *seat);

#endif
