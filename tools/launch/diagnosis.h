#ifndef PMTAP_LAUNCH_DIAGNOSIS_H
#define PMTAP_LAUNCH_DIAGNOSIS_H

#include "reader/text.h"

/* `hooks` names the variables through which backends enter a program that does not link pmtap. */
/* Says on stderr that nothing was recorded, the likely reason, and what to try. */
void explain_no_recording(const char *program, int wait_status, const struct lines *hooks,
                          bool has_chosen_hooks);

#endif
