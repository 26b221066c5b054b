#include "pending.h"

enum { LAUNCHED = 1, WORKED = 2, BOTH = LAUNCHED | WORKED, FLAG_BITS = 2 };

static struct {
    uint64_t *entries; /* an id, above its flags */
    size_t span;
    _Atomic uint64_t launches, settled;
} pending;

bool pending_open(const pmtap_host *host, size_t span)
{
    pending.entries = host->reserve(host, span * sizeof *pending.entries);
    pending.span = span;
    return pending.entries;
}

/* A graph's kernels keep the ids of their capture, so an old id must not oust a newer one. */
static void mark(uint64_t correlation, uint64_t flag)
{
    uint64_t *entry = &pending.entries[correlation % pending.span];
    if (*entry >> FLAG_BITS < correlation)
        *entry = correlation << FLAG_BITS;
    if (*entry >> FLAG_BITS != correlation || *entry & flag)
        return;
    *entry |= flag;
    pending.launches += flag == LAUNCHED;
    pending.settled += (*entry & BOTH) == BOTH;
}

void pending_launch(uint64_t correlation)
{
    mark(correlation, LAUNCHED);
}

void pending_work(uint64_t correlation)
{
    if (correlation)
        mark(correlation, WORKED);
    else
        pending.settled++;
}

uint64_t pending_count(void)
{
    uint64_t launches = pending.launches, settled = pending.settled;
    return launches > settled ? launches - settled : 0;
}
