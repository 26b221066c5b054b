/* libascendcl.so, and the state of the machine. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KERNEL_NS = 2000, E_NO_CONTEXT = 107002, E_BAD_DEVICE = 107001, E_TIMEOUT = 507046 };

struct fake_state fake;
static char quirks[256], cards[256];
static _Thread_local int32_t current = -1;

__attribute__((constructor)) static void read_variables(void)
{
    const char *given = getenv("FAKE_NPU_QUIRKS");
    snprintf(quirks, sizeof quirks, " %s ", given ? given : "");
    given = getenv("FAKE_NPU_CARDS");
    snprintf(cards, sizeof cards, "%s", given ? given : "");
}

bool fake_has(const char *quirk)
{
    char word[64];
    snprintf(word, sizeof word, " %s ", quirk);
    return strstr(quirks, word);
}

const char *fake_cards(void)
{
    return cards;
}

uint64_t fake_realtime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void fake_require(bool holds, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "fake Ascend: broken rule: %s\n", rule);
        abort();
    }
}

int aclInit(const char *config)
{
    (void)config;
    fake.is_initialized = true;
    return 0;
}

int aclFinalize(void)
{
    const struct fake_observer *observer = fake.observer;
    if (observer)
        observer->finalized();
    fake.is_initialized = false;
    fake.devices = 0;
    current = -1;
    return 0;
}

int aclrtGetLogicDevIdByUserDevId(int32_t index, int32_t *logic_id)
{
    char *list = getenv("ASCEND_RT_VISIBLE_DEVICES");
    *logic_id = index;
    for (int i = 0; list && i <= index; i++) {
        if (!*list)
            return E_BAD_DEVICE;
        *logic_id = (int32_t)strtol(list, &list, 10);
        list += *list == ',';
    }
    return 0;
}

int aclrtSetDevice(int32_t index)
{
    fake.devices |= UINT64_C(1) << index;
    current = index;
    return 0;
}

static int release(int32_t index)
{
    fake_require(!fake.is_counting, "aclprof stops before a device is reset");
    fake.devices &= ~(UINT64_C(1) << index);
    current = current == index ? -1 : current;
    return 0;
}

int aclrtResetDevice(int32_t index)
{
    return release(index);
}

int aclrtResetDeviceForce(int32_t index)
{
    return release(index);
}

int aclrtGetDevice(int32_t *index)
{
    *index = current;
    return current < 0 ? E_NO_CONTEXT : 0;
}

int aclrtSynchronizeDeviceWithTimeout(int32_t milliseconds)
{
    const struct fake_observer *observer = fake.observer;
    fake_require(milliseconds > 0, "a wait has a limit");
    if (current < 0 || fake_has("stuck")) /* a kernel never ends */
        return current < 0 ? E_NO_CONTEXT : E_TIMEOUT;
    if (observer)
        observer->synchronized();
    return 0;
}

void fake_launch(const char *name, uint32_t stream, uint64_t elements)
{
    const struct fake_observer *observer = fake.observer;
    int32_t logic_id;
    fake_require(current >= 0, "a thread that launches has a device");
    aclrtGetLogicDevIdByUserDevId(current, &logic_id);
    uint64_t now = fake_realtime();
    const struct fake_task task = {name,    (uint32_t)logic_id, stream,
                                   now,     now + KERNEL_NS,    now + KERNEL_NS + KERNEL_NS,
                                   elements};
    while (fake_realtime() < task.end + KERNEL_NS) {
    }
    if (observer)
        observer->launched(&task);
}

int aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes, int direction)
{
    (void)to, (void)room, (void)from, (void)bytes, (void)direction;
    return 0;
}

int aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes, int direction,
                     void *stream)
{
    (void)to, (void)room, (void)from, (void)bytes, (void)direction, (void)stream;
    return 0;
}

int aclrtMemset(void *to, size_t room, int32_t value, size_t bytes)
{
    (void)to, (void)room, (void)value, (void)bytes;
    return 0;
}
