/* Whether this process records: the start on demand, init, flush, fork and the end. */
#ifndef PMTAP_LIFECYCLE_H
#define PMTAP_LIFECYCLE_H

/* Inside a call, with the gate closed. Opens it if the environment or a parent asks for that. */
void pmtap_start_if_asked(void);

#endif
