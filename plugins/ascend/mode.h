/* A way to profile the device. CANN loses data if both run, so a process has one at most. */
#ifndef PMTAP_ASCEND_MODE_H
#define PMTAP_ASCEND_MODE_H

#include <pmtap_plugin.h>
#include <stdbool.h>

struct situation {
    uint32_t state;    /* of the schedule */
    uint64_t devices;  /* a bit for each index of the runtime that is in use */
    bool is_giving_up; /* one of those that were in use is about to go */
    bool is_last;      /* PMTAP_PHASE_IDLE for good; the others come on a thread of the program */
};

struct mode {
    int (*check)(const pmtap_host *host);
    void (*diagnose)(const pmtap_host *host, pmtap_verdict tell, void *listener);
    int (*open)(const pmtap_host *host);

    /* One call at a time. Close comes after the last, perhaps after CANN's exit handlers. */
    void (*follow)(const struct situation *now);
    void (*close)(void);

    /* On the backend's thread, between open and close. They may be null. */
    uint64_t (*poll)(uint64_t now_ns);
    void (*flush)(void);
};

/* Kernels, copies and collectives, through msPTI. */
extern const struct mode activity_mode;

/* AI Core counters, which aclprof writes to files. */
extern const struct mode counting_mode;

/* The one that has opened, or null. */
const struct mode *tracing_mode(void);

#endif
