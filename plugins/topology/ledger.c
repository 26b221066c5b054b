#include "ledger.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BASE_BYTES = 8192, BYTES_PER_THREAD = 80, PAID_THREADS = 512, OBJECT_BYTES = 72 };

static size_t allowance(const struct ledger *ledger)
{
    const size_t threads = ledger->most_threads;
    return BASE_BYTES + BYTES_PER_THREAD * (threads < PAID_THREADS ? threads : PAID_THREADS);
}

bool ledger_is_half_spent(const struct ledger *ledger)
{
    return ledger->spent > allowance(ledger) / 2;
}

static bool define(const struct ledger *ledger, const char *key, const char *text)
{
    char since[24];
    snprintf(since, sizeof since, "%" PRIu64, ledger->since_ns);
    char serial[24]; /* The host would take a page that repeats for the earlier one. */
    snprintf(serial, sizeof serial, "%zu", ledger->spent);
    const pmtap_attribute facts[] = {{"since", since}, {key, text}, {0}};
    return ledger->host->define(ledger->host, "bindings", serial, 0, facts) != 0;
}

/* The last object keeps the report from taking what it knows to hold for the rest of the run. */
static void give_up(struct ledger *ledger, const char *why)
{
    ledger->is_full = true;
    ledger->spent++;
    define(ledger, "cut", "1");
    ledger->host->log(ledger->host, PMTAP_E_FULL, why);
}

void ledger_commit(struct ledger *ledger)
{
    if (ledger->length && !ledger->is_full) {
        ledger->spent += ledger->length + OBJECT_BYTES;
        if (ledger->spent > allowance(ledger))
            give_up(ledger, "threads or their bindings changed too often; later ones are missing");
        else if (!define(ledger, "threads", ledger->page))
            give_up(ledger, "no room for the threads' later bindings; raise max_names");
    }
    ledger->length = 0;
}

static void add_entry(struct ledger *ledger, const char *entry, size_t length)
{
    if (ledger->length + 1 + length >= sizeof ledger->page)
        ledger_commit(ledger);
    if (length >= sizeof ledger->page)
        return;
    if (ledger->length)
        ledger->page[ledger->length++] = ' ';
    memcpy(ledger->page + ledger->length, entry, length + 1);
    ledger->length += length;
}

void ledger_add(struct ledger *ledger, uint32_t tid, unsigned load, const struct cpu_mask *cpus)
{
    char entry[CPU_MASK_TEXT_SIZE + 32];
    const int length = snprintf(entry, sizeof entry, "%u=%u%s%s", tid, load, cpus ? "@" : "",
                                cpus ? cpu_mask_text(cpus).text : "");
    add_entry(ledger, entry, (size_t)length);
}

void ledger_add_end(struct ledger *ledger, uint32_t tid)
{
    char entry[16];
    add_entry(ledger, entry, (size_t)snprintf(entry, sizeof entry, "%u", tid));
}
