/* Writes a trace as an OTF2 archive, through libotf2. */
#ifndef PMTAP_EXPORT_OTF2_H
#define PMTAP_EXPORT_OTF2_H

#include "export/trace.h"

/* An archive is NAME.otf2, its anchor; NAME.def; NAME.marker; and a directory NAME. */
#define ARCHIVE_NAME "traces"
#define ARCHIVE_CREATOR "pmtap " /* in the anchor, before the version */

/* Loads the library. Returns null, or a sentence that says what to install. */
const char *otf2_load(void);

/* The plan keeps all slices, and draws no messages. libotf2 cannot go on, nor clean up, after a
 * write has failed, so any error calls `give_up`, which must not return. */
void otf2_write(struct trace_plan *plan, const char *directory,
                void (*give_up)(const char *reason));

#endif
