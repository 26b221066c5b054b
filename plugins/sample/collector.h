/* Empties the rings into the recording. */
#ifndef PMTAP_SAMPLE_COLLECTOR_H
#define PMTAP_SAMPLE_COLLECTOR_H

#include "ring.h"

/* Describes the metrics, as absent if there is a problem. */
void collector_open(const pmtap_host *host, const struct sampling *sampling,
                    const struct problem *problem);

/* From any thread, one at a time. Only samples from active stretches are kept. */
void collector_set_active(bool is_active);

/* On the backend's thread. collector_poll returns its next deadline. */
void collector_start(void);
uint64_t collector_poll(uint64_t now_ns);
void collector_close(void);

#endif
