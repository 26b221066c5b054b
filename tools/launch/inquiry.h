/* What the backends have to say before the program starts. */
#ifndef PMTAP_LAUNCH_INQUIRY_H
#define PMTAP_LAUNCH_INQUIRY_H

#include "reader/text.h"

/* After pmtap_settings_apply. Has each backend check its settings, and collects as NAME=VALUE the
 * variables that they want for the program. Returns an exit status, and has reported any failure.
 * It also fails if a setting was found bad before. */
int run_ask_backends(struct lines *variables);

#endif
