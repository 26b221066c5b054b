/* What the fakes of Huawei's libraries share. They write bytes at the offsets of Huawei's headers,
 * know nothing of the plugin's, and abort where the real ones would misbehave.
 *
 * FAKE_NPU_CARDS lists cards: 310p and a3 have two chips; 910, 910b and 950 have one.
 * FAKE_NPU_QUIRKS lists words, which the sources explain where they test for them. */
#ifndef PMTAP_FAKE_ASCEND_H
#define PMTAP_FAKE_ASCEND_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PUT(bytes, offset, type, value) \
    memcpy((uint8_t *)(bytes) + (offset), &(type){value}, sizeof(type))

struct fake_task {
    const char *name;
    uint32_t logic_id, stream;
    uint64_t call_begin, begin, end; /* of CLOCK_REALTIME */
    uint64_t elements;               /* of 16-bit floats, if it is a collective */
};

/* A profiler, which the runtime tells what happens. */
struct fake_observer {
    void (*launched)(const struct fake_task *task);
    void (*synchronized)(void);
    void (*finalized)(void);
};

/* The sensors of the last NPU. pmtap rests one whose call was slow, as any is when its thread is
 * descheduled, so their counts can differ. */
enum fake_sensor {
    FAKE_POWER,
    FAKE_TEMPERATURE,
    FAKE_CLOCK,
    FAKE_MEMORY,
    FAKE_LINKS,
    FAKE_CORE_LOAD,
    FAKE_VECTOR_LOAD,
    FAKE_CUBE_LOAD,
    FAKE_CPU_LOAD,
    FAKE_MEMORY_LOAD,
    FAKE_SENSOR_COUNT
};

extern struct fake_state {
    const struct fake_observer *_Atomic observer;
    atomic_bool is_initialized, is_tracing, is_counting;
    _Atomic int program_thread; /* 0 in the pmtap command */
    atomic_uint calls[FAKE_SENSOR_COUNT];
    atomic_bool has_answered[FAKE_SENSOR_COUNT];
    _Atomic uint64_t devices; /* by the runtime's index */
} fake;

bool fake_has(const char *quirk);
const char *fake_cards(void);
uint64_t fake_realtime(void);
void fake_require(bool holds, const char *rule);

/* Stands for the calls that launch an operator or a collective. */
void fake_launch(const char *name, uint32_t stream, uint64_t elements);

int aclInit(const char *config);
int aclFinalize(void);
int aclrtSetDevice(int32_t index);
int aclrtResetDevice(int32_t index);
int aclrtResetDeviceForce(int32_t index);
int aclrtGetDevice(int32_t *index);
int aclrtGetLogicDevIdByUserDevId(int32_t index, int32_t *logic_id);
int aclrtSynchronizeDeviceWithTimeout(int32_t milliseconds);
int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int direction);
int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes, int direction,
                     void *stream);
int aclrtMemset(void *to, size_t room, int32_t value, size_t bytes);

#endif
