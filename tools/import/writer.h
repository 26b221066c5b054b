/* Has the core write a recording from rows that it is handed, as if a backend had sent them. The
 * core holds one recording and never frees it, so a process can do this once: see publish.h. */
#ifndef PMTAP_IMPORT_WRITER_H
#define PMTAP_IMPORT_WRITER_H

#include "reader/profile.h"

#include <pmtap_plugin.h>

/* With a `base`, which must last, the file has all of that profile too, and its ids and regions may
 * be used. Returns an error, which the caller frees. */
char *import_start(int descriptor, const struct profile_process *process,
                   const struct profile *base);

typedef int import_emitter(const pmtap_host *host, const pmtap_record *record);
import_emitter import_emit;

/* The one host, which from now on speaks for that backend. `emit` is import_emit, or calls it. */
const pmtap_host *import_host(const char *backend, import_emitter *emit);

void import_property(const char *key, struct text value);

/* Returns an error, which may be that of an earlier record. */
char *import_finish(void);

#endif
