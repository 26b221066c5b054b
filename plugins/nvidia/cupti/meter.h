/* The counters of one CUDA context, and the two ways to read them. Hold its lock. A function that
 * fails fills in its problem. */
#ifndef PMTAP_NVIDIA_METER_H
#define PMTAP_NVIDIA_METER_H

#include "counters.h"
#include "plan.h"

#include <pthread.h>
#include <stdatomic.h>

enum { METER_RANGE_LIMIT = 128 };

struct meter {
    pthread_mutex_t lock;
    _Atomic(CUcontext) context; /* null: free */
    const pmtap_host *host;
    const struct request *request;
    uint32_t ordinal;
    pmtap_id device;
    bool is_usable, is_running;
    unsigned maturity; /* 1 once it has run, 2 once it has been read */
    uint64_t measured; /* ranges begun, or starts of the sampler */
    struct problem problem;
    struct plan plan;
    uint8_t *image; /* where CUPTI decodes the counters to */
    size_t image_size;

    CUpti_PmSampling_Object *sampler;
    uint64_t sampling_since_ns;
    bool is_primed;

    CUpti_RangeProfiler_Object *profiler;
    struct range {
        uint64_t token;
        uint32_t correlation;
        pmtap_id kernel;
    } ranges[METER_RANGE_LIMIT];
    size_t range_count, batch_size, used_size;
    unsigned turn;
    uint64_t batch_step, batch_start_ns, announced_token;
    bool has_open_kernel;
    _Atomic uint64_t open_token; /* of the region whose range is open, or 0 */
};

/* Takes `size` bytes for the image, and touches them. */
bool meter_reserve_image(struct meter *meter, size_t size);

/* Samples of the whole device. */
bool sampler_open(struct meter *meter, const struct chip *chip);
bool sampler_start(struct meter *meter);
bool sampler_drain(struct meter *meter);
bool sampler_stop(struct meter *meter);
void sampler_close(struct meter *meter);

/* Ranges around kernels or regions, read in batches. The meter's context must be current. */
bool ranges_open(struct meter *meter);
bool ranges_before(struct meter *meter, const struct launch *launch);
void ranges_after(struct meter *meter, bool has_succeeded);

/* Says that a region has work, which lowers its coverage unless values follow. */
void ranges_announce(struct meter *meter, uint64_t token);
bool ranges_end_region(struct meter *meter);
bool ranges_stop(struct meter *meter);
void ranges_close(struct meter *meter);

#endif
