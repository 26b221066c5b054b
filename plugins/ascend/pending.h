/* Counts the launches whose work never shows up: msPTI drops a kernel that is still running when
 * tracing ends, and does not say so. One thread at a time. */
#ifndef PMTAP_ASCEND_PENDING_H
#define PMTAP_ASCEND_PENDING_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* For work that comes within `span` correlation ids of its launch. */
bool pending_open(const pmtap_host *host, size_t span);

/* In either order, and any number of times for one id. Work with the id 0 settles any one launch.
 */
void pending_launch(uint64_t correlation);
void pending_work(uint64_t correlation);

uint64_t pending_count(void);

#endif
