/* A backend's records: summed into the calling thread's tallies, then put on its timeline. */
#ifndef PMTAP_EMIT_H
#define PMTAP_EMIT_H

#include "pmtap_plugin.h"

int pmtap_emit(const pmtap_host *host, const pmtap_record *given);

#endif
