/* Follows waiting through the ranks that were themselves waiting, to those that were not.
 * Blame that falls on a call in which the late rank waited goes on to the causes of its waiting in
 * that call path, in proportion to their totals over the run, for up to 64 ranks in a row. */
#ifndef PMTAP_ANALYSIS_WAIT_CAUSES_H
#define PMTAP_ANALYSIS_WAIT_CAUSES_H

#include "analysis/messages/message_spool.h"

/* Together. From this member's `struct wait`s, and a bin of blame cells for each of its processes,
 * makes its `struct blame`s. */
struct parcel find_causes(const struct parcel *waits, const struct spool *cells);

#endif
