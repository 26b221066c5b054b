/* Lends msPTI its buffers, and has those that come back walked in order. */
#ifndef PMTAP_ASCEND_BUFFERS_H
#define PMTAP_ASCEND_BUFFERS_H

#include "mspti_api.h"

#include <pmtap_plugin.h>
#include <stdbool.h>

/* msPTI logs a complaint about each that is smaller. */
enum { BUFFER_BYTES = 2 << 20 };

bool buffers_open(const pmtap_host *host, size_t count);

mspti_lend buffers_lend;
mspti_return buffers_return;

/* Whether msPTI holds any. */
bool buffers_are_out(void);
uint64_t buffers_lost_bytes(void);

#endif
