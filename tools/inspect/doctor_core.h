/* What recording needs of a machine, whatever the backends. */
#ifndef PMTAP_INSPECT_DOCTOR_CORE_H
#define PMTAP_INSPECT_DOCTOR_CORE_H

/* A task for a probe: it sends findings, and leaves no file behind. */
void doctor_examine_core(void *unused);

#endif
