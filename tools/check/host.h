/* A host whose services check how they are used, and fail as the trial says. None allocates. */
#ifndef PMTAP_CHECK_HOST_H
#define PMTAP_CHECK_HOST_H

#include "check/ledger.h"
#include "check/trial.h"

extern const pmtap_host *const host;

/* What the plugin has told the host so far. */
struct said {
    uint32_t reasons, rejections;
};

void host_prepare(struct trial given);
struct said host_heard(void);

/* A callback that has failed must have given a reason since `before`. */
void host_expect_reason(struct said before, enum callback callback, int status);

/* Starts a recording afresh, as in a forked child. */
void host_forget(void);
void host_admit_records(void);

/* The state of the imaginary application. */
void host_take_step(void);
uint64_t host_step(void);
void host_set_token(uint64_t token);

uint32_t host_slot_count(void);
const char *host_slot_name(uint32_t slot);

#endif
