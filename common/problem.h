/* Why something does not work, and what to do about it. */
#ifndef PMTAP_COMMON_PROBLEM_H
#define PMTAP_COMMON_PROBLEM_H

#include <pmtap_plugin.h>
#include <stdbool.h>

struct problem {
    int status; /* PMTAP_OK if there is none */
    char cause[512];
    const char *cure; /* may be null */
};

/* Fills in `problem`, and returns false. */
__attribute__((format(printf, 4, 5))) bool problem_set(struct problem *problem, int status,
                                                       const char *cure, const char *format, ...);

/* Logs "EFFECT: CAUSE; CURE", and returns the status. */
int problem_log(const struct problem *problem, const pmtap_host *host, const char *effect);

/* For `diagnose`. Without a problem, its cause says what was found. */
void problem_tell(const struct problem *problem, const char *feature, pmtap_verdict tell,
                  void *listener);

#endif
