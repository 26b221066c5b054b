/* Hears of each call that gives a device work, on the thread that makes it. */
#ifndef PMTAP_NVIDIA_LAUNCHES_H
#define PMTAP_NVIDIA_LAUNCHES_H

#include "library.h"

/* Becomes CUPTI's one subscriber. `on_first` is called before the first launch. */
bool launches_subscribe(const pmtap_host *host, void (*on_first)(void), struct problem *problem);
void launches_unsubscribe(void);

/* One thread at a time. */
void launches_follow(uint32_t state);

/* From now on calls are not heard. Async-signal-safe. */
void launches_ignore(void);

/* Kernels that were launched while active, other than by a graph or during a capture. */
uint64_t launches_kernel_count(void);

/* Brackets our own calls to CUPTI, which calls the driver in turn. */
void launches_deafen(void);
void launches_listen(void);

#endif
