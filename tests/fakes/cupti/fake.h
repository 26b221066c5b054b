/* What the fake driver, the fake CUPTI and the program that drives them share. Where real CUPTI is
 * known to crash or hang, the fakes abort with a line that starts "trap:".
 *
 *   FAKE_CUDA_CHIPS     one chip for each device (GH100), parted by commas; empty: no device
 *   FAKE_CUDA_VERSION   of the driver (13000); 0: it is the toolkit's stub
 *   FAKE_CUPTI_VERSION  instead of the real library's
 *   FAKE_CUPTI_FAIL     FUNCTION=ERROR, such as cuptiSubscribe=39 or availability=35; -1: it hangs
 *   FAKE_CUPTI_IMAGE    a captured counter image, which the real library evaluates instead
 *   FAKE_CUPTI_HOARDS   only a forced flush hands buffers back
 *   FAKE_CUPTI_CLOCK    "realtime": the timestamp callback is ignored; "ticks": another is in use
 */
#ifndef PMTAP_TESTS_FAKE_CUDA_H
#define PMTAP_TESTS_FAKE_CUDA_H

#include <stdbool.h>

#include <cuda.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <stdio.h>
#include <stdlib.h>

/* A call of the driver. A kernel reads `bytes`, with 2 FP64 and 3 FP32 instructions for each. */
struct fake_call {
    CUpti_CallbackId id;
    const char *kernel;
    uint32_t stream, nodes; /* a graph has that many kernels */
    uint64_t duration_ns, bytes;
    CUresult result;
    enum { FAKE_TIMED, FAKE_UNTIMED, FAKE_REVERSED, FAKE_CORRUPT, FAKE_ENDLESS } fate;

    /* The driver fills these in. */
    uint32_t correlation;
    bool is_captured;
    struct CUctx_st *context;
};

struct CUctx_st {
    uint32_t ordinal;
};

struct fake_tool {
    void (*call)(struct fake_call *call);
    void (*destroy)(CUcontext context);
};

/* The driver's part. */
void fake_cuda_attach(const struct fake_tool *tool);
void fake_cuda_set_device(uint32_t ordinal);
void fake_cuda_call(struct fake_call call);
void fake_cuda_reset(void);
CUcontext fake_cuda_context(void);
const char *fake_cuda_chip(size_t ordinal);
bool fake_cuda_is_up(void);
bool fake_cuda_is_capturing(void);

static inline _Noreturn void fake_trap(const char *what)
{
    fprintf(stderr, "trap: %s\n", what);
    abort();
}

#endif
