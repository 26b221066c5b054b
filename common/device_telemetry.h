/* The half of a device backend that samples sensors; see device_backend.h. */
#ifndef PMTAP_COMMON_DEVICE_TELEMETRY_H
#define PMTAP_COMMON_DEVICE_TELEMETRY_H

#include "problem.h"

/* The plugin defines these. Each serves the callback of its name. */
int telemetry_check(const pmtap_host *host);
void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener);
void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener);

/* Fails, with the reason logged, if it is off or there is no driver. It waits for no device. */
int telemetry_open(const pmtap_host *host);
void telemetry_start(void);
uint64_t telemetry_poll(void); /* only when it is due */
void telemetry_flush(void);
void telemetry_close(void);

/* The rest is for the plugin to call. */

/* Whether it is on, and the user named the backend. */
bool telemetry_is_expected(const pmtap_host *host);

/* Logs `problem`, if it is one, and returns its status. Who did not name the backend is not warned.
 */
int telemetry_tell_missing(const pmtap_host *host, struct problem problem);

/* `remark` is null, or says why the process cannot use the device. */
void telemetry_offer_device(pmtap_offer offer, void *listener, const char *name, const char *model,
                            const char *uuid, const char *remark);

/* The times of the rounds in which sensors are read. */
struct pace {
    const pmtap_host *host;
    uint64_t interval_ns, sampled_ns;
};

/* Rejects too short an `interval`, and then returns PMTAP_E_CONFIG. */
int pace_check(const pmtap_host *host, const char *backend);

/* False, with a note, if telemetry is off. */
bool pace_open(struct pace *pace, const pmtap_host *host, const char *backend);

void pace_end_round(struct pace *pace);

/* For `poll`. The interval runs from the end of a round, so a slow driver gets its pause. */
uint64_t pace_deadline(const struct pace *pace);

/* Whether the last round is too recent for a flush to read the levels again. */
bool pace_is_fresh(const struct pace *pace);

#endif
