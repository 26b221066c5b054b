#ifndef PMTAP_READER_LIVENESS_H
#define PMTAP_READER_LIVENESS_H

#include "reader/recording.h"

/* Whether the process that wrote a checkpoint is still recording, as far as this host can tell. */
bool recording_is_alive(const struct recording *recording);

#endif
