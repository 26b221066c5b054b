#ifndef PMTAP_CLI_RUN_DIAGNOSIS_H
#define PMTAP_CLI_RUN_DIAGNOSIS_H

/* Says on stderr that nothing was recorded, the likely reason, and what to try. */
void explain_no_recording(const char *program, int wait_status);

#endif
