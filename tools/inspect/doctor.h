/* What works here, and for what does not, the cause and the cure. */
#ifndef PMTAP_INSPECT_DOCTOR_H
#define PMTAP_INSPECT_DOCTOR_H

#include "inspect/inspection.h"

/* Takes `backends`, and returns an exit status, as inspection_run does. */
int doctor_examine(struct inspection *inspection, char *const *backends);

void doctor_text(FILE *out, const struct inspection *inspection);
void doctor_json(FILE *out, const struct inspection *inspection);

#endif
