/* Hardware counters for each context that launches work. Any thread may call; all of it may block
 * and calls CUPTI, so bracket it with launches_deafen. */
#ifndef PMTAP_NVIDIA_COUNTERS_H
#define PMTAP_NVIDIA_COUNTERS_H

#include "library.h"
#include "request.h"

struct launch {
    CUcontext context;
    const char *kernel; /* null for anything but one kernel */
    bool is_graph;
    uint64_t token;
    uint32_t correlation;
};

/* Reads the settings. The devices are set up at their first launch, since CUDA has not started.
 * `after_first_use` follows a set-up, a first start and a first reading. */
void counters_open(const pmtap_host *host, void (*after_first_use)(void));

/* If there will be no launches to hear: what was asked for is absent. */
void counters_give_up(const struct problem *problem);

enum counter_mode counters_mode(void);

/* A meter that is returned stays locked, which keeps kernels in the order of their ranges. */
struct meter *counters_before(const struct launch *launch);
void counters_after(struct meter *meter, bool has_succeeded);

void counters_end_region(uint64_t token);
void counters_end_context(CUcontext context);

void counters_set_active(bool is_active);

/* Ranges stop while the sum of the changes is positive. */
void counters_suspend(int change);

void counters_poll(void);
void counters_flush(void);

/* For good, while CUDA still works. */
void counters_close(void);

#endif
