/* The part of msPTI, CANN's tracing library, that we use. */
#ifndef PMTAP_ASCEND_MSPTI_API_H
#define PMTAP_ASCEND_MSPTI_API_H

#include "layout.h"

#include <stdint.h>

enum { MSPTI_OK, MSPTI_E_ARGUMENT, MSPTI_E_SUBSCRIBED, MSPTI_E_END, MSPTI_E_NO_PRELOAD = 6 };

enum {
    MSPTI_KERNEL = 2,
    MSPTI_LAUNCH = 3,
    MSPTI_HCCL = 4,
    MSPTI_MEMSET = 6,
    MSPTI_MEMCPY = 7,
    MSPTI_COMMUNICATION = 9
};

/* The runtime's calls that copy and fill have adjacent ids. */
enum { MSPTI_OF_RUNTIME = 1, MSPTI_FIRST_TRANSFER = 22, MSPTI_LAST_TRANSFER = 28 };
enum { MSPTI_ON_ENTRY = 0 };

#define MSPTI_NO_ID UINT32_MAX

/* Most 64-bit members are misaligned, so never take their address. */
#define MSPTI_RECORD struct __attribute__((packed, aligned(8)))

MSPTI_RECORD mspti_kernel
{
    uint32_t kind;
    uint64_t begin, end;
    uint32_t device, stream;
    uint64_t correlation;
    const char *type, *name;
};
HAS_SIZE(mspti_kernel, 56);
LIES_AT(mspti_kernel, begin, 4);
LIES_AT(mspti_kernel, correlation, 28);
LIES_AT(mspti_kernel, name, 44);

MSPTI_RECORD mspti_launch
{
    uint32_t kind;
    uint64_t begin, end;
    uint32_t process, thread;
    uint64_t correlation;
    const char *name;
};
HAS_SIZE(mspti_launch, 48);
LIES_AT(mspti_launch, thread, 24);
LIES_AT(mspti_launch, correlation, 28);

MSPTI_RECORD mspti_hccl
{
    uint32_t kind;
    uint64_t begin, end;
    uint32_t device, stream;
    double gigabytes_a_second;
    const char *name, *communicator;
};
HAS_SIZE(mspti_hccl, 56);
LIES_AT(mspti_hccl, device, 20);
LIES_AT(mspti_hccl, name, 36);

/* A copy or a memset. Its times are those of the call, and its device is the runtime's index. */
MSPTI_RECORD mspti_transfer
{
    uint32_t kind, direction_or_value;
    uint64_t bytes, begin, end;
    uint32_t device, stream;
    uint64_t correlation;
    uint8_t is_asynchronous;
};
HAS_SIZE(mspti_transfer, 56);
LIES_AT(mspti_transfer, bytes, 8);
LIES_AT(mspti_transfer, device, 32);
LIES_AT(mspti_transfer, is_asynchronous, 48);

MSPTI_RECORD mspti_communication
{
    uint32_t kind, element_type;
    uint64_t elements;
    uint32_t device, stream;
    uint64_t begin, end;
    const char *algorithm, *name, *communicator;
    uint64_t correlation;
};
HAS_SIZE(mspti_communication, 72);
LIES_AT(mspti_communication, begin, 24);
LIES_AT(mspti_communication, name, 48);
LIES_AT(mspti_communication, correlation, 64);

/* Of the call's description, msPTI fills in little but the first member, which is `site`. */
typedef void mspti_callback(void *user, uint32_t domain, uint32_t id, const uint32_t *site);
typedef void mspti_lend(uint8_t **buffer, size_t *size, size_t *most_records);
typedef void mspti_return(uint8_t *buffer, size_t size, size_t used);

/* The names after mspti, and the arguments. */
#define MSPTI_FUNCTIONS(X)                                     \
    X(Subscribe, void **, mspti_callback *, void *)            \
    X(Unsubscribe, void *)                                     \
    X(EnableCallback, uint32_t, void *, uint32_t, uint32_t)    \
    X(ActivityRegisterCallbacks, mspti_lend *, mspti_return *) \
    X(ActivityEnable, uint32_t)                                \
    X(ActivityDisable, uint32_t)                               \
    X(ActivityGetNextRecord, uint8_t *, size_t, void **)       \
    X(ActivityFlushAll, uint32_t)

#endif
