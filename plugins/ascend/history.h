/* The latest changes of a value, to be looked up by time. One thread at a time adds, with no lock
 * or system call, and any may look. */
#ifndef PMTAP_ASCEND_HISTORY_H
#define PMTAP_ASCEND_HISTORY_H

#include <pmtap_plugin.h>
#include <stdatomic.h>
#include <stdbool.h>

struct history {
    struct change {
        _Atomic uint64_t time_ns, value;
    } * changes;
    uint64_t capacity;
    _Atomic uint64_t count;
};

bool history_open(struct history *history, const pmtap_host *host, size_t capacity);
void history_add(struct history *history, uint64_t time_ns, uint64_t value);

/* The value that held at a time, which is 0 before the first change. False if it is forgotten. */
bool history_at(struct history *history, uint64_t time_ns, uint64_t *value);

/* The value of the change that is nearest to a time. False if there is none, or it is forgotten. */
bool history_near(struct history *history, uint64_t time_ns, uint64_t *value);

#endif
