/* Keeps a mode in step with the schedule, the program's devices and its exit. */
#ifndef PMTAP_ASCEND_SESSION_H
#define PMTAP_ASCEND_SESSION_H

#include "mode.h"

/* `mode` is open. With none, this only has telemetry sample the devices that the program takes. */
void session_open(const pmtap_host *host, const struct mode *mode);
void session_phase(uint32_t state);

/* Gives the mode its last situation, if the exit has not. */
void session_close(void);
void session_forked(void);
bool session_is_forked(void);

/* Exit handlers run from the last to the first, so call this when CANN may have added some: the
 * mode then ends before they take it apart. */
void session_precede_exit_handlers(void);

#endif
