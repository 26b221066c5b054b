/* Writes threads' bindings and loads as "bindings" objects. These share a table with the
 * application's names and can never be taken back, so they have an allowance. No heap. */
#ifndef PMTAP_TOPOLOGY_LEDGER_H
#define PMTAP_TOPOLOGY_LEDGER_H

#include "cpu_mask.h"
#include "pmtap_plugin.h"

enum { LEDGER_PAGE_SIZE = 4096 }; /* the longest attribute */

struct ledger {
    const pmtap_host *host;
    uint64_t since_ns; /* from when the entries that follow hold */
    size_t spent, most_threads;
    bool is_full;
    size_t length;
    char page[LEDGER_PAGE_SIZE];
};

/* `cpus` is null if they are as before. */
void ledger_add(struct ledger *ledger, uint32_t tid, unsigned load, const struct cpu_mask *cpus);
void ledger_add_end(struct ledger *ledger, uint32_t tid);
void ledger_commit(struct ledger *ledger);

bool ledger_is_half_spent(const struct ledger *ledger);

#endif
