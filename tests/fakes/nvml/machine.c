/* The fake's script, its start and end, and the identity of its devices. */
#include "machine.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { HANGS = -1, IS_SLOW = -2, SLOW_US = 110000 };

struct traits driver;
static struct card cards[CARD_LIMIT];
static unsigned card_count;
static atomic_int users, hanging;
static atomic_bool is_released;

/* The driver's lock, which a hung call keeps. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

__attribute__((constructor)) static void read_script(void)
{
    const char *text = getenv("FAKE_NVML_DRIVER");
    snprintf(driver.text, TRAITS_SIZE, " %s", text ? text : "");
    text = getenv("FAKE_NVML_CARDS");
    for (text = text ? text : "h100"; *text && card_count < CARD_LIMIT; card_count++) {
        struct card *card = &cards[card_count];
        int length = (int)strcspn(text, ",");
        snprintf(card->traits.text, TRAITS_SIZE, "%.*s", length, text);
        card->index = card_count;
        card->model = *text == 'k' ? K80 : *text == 'a' ? A100 : H100;
        card->whole = (struct nvmlDevice_st){card, -1};
        for (int place = 0; place < MIG_PLACES; place++)
            card->instances[place] = (struct nvmlDevice_st){card, place};
        text += length + strspn(text + length, ", ");
    }
}

static const char *value_of(const struct traits *traits, const char *name)
{
    char key[64];
    int length = snprintf(key, sizeof key, " %s=", name);
    const char *found = strstr(traits->text, key);
    return found ? found + length : NULL;
}

long trait(const struct traits *traits, const char *name, long fallback)
{
    const char *value = value_of(traits, name);
    return value ? strtol(value, NULL, 0) : fallback;
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static long error_due(struct traits *traits, const char *name)
{
    const char *value = value_of(traits, name);
    if (!value)
        return 0;
    char *rest;
    long error = strtol(value, &rest, 10);
    unsigned long sound_calls = *rest == '@' ? strtoul(rest + 1, NULL, 10) : 0;
    unsigned earlier_calls = traits->calls[value - traits->text]++;
    if (error == IS_SLOW && earlier_calls == sound_calls)
        usleep(SLOW_US);
    return error != IS_SLOW && earlier_calls >= sound_calls ? error : 0;
}

nvmlReturn_t scripted(nvmlDevice_t device, const char *function)
{
    function += strlen("nvml");
    if (!users && strcmp(function, "Init_v2") != 0)
        return NVML_ERROR_UNINITIALIZED;
    struct traits *traits = device ? &device->card->traits : &driver;
    pthread_mutex_lock(&lock);
    long error = error_due(traits, function);
    error = error ? error : error_due(traits, "all");
    hanging += error == HANGS;
    while (error == HANGS && !is_released)
        usleep(1000);
    hanging -= error == HANGS;
    pthread_mutex_unlock(&lock);
    return error == HANGS ? NVML_SUCCESS : (nvmlReturn_t)error;
}

int64_t fake_nvml_users(void)
{
    return users;
}

int64_t fake_nvml_hanging(void)
{
    return hanging;
}

int64_t fake_nvml_release(void)
{
    return atomic_exchange(&is_released, true);
}

nvmlReturn_t nvmlInit_v2(void)
{
    OBEY_SCRIPT(NULL);
    users++;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlShutdown(void)
{
    if (users-- <= 0)
        abort(); /* it would take NVML from the application */
    return NVML_SUCCESS;
}

const char *nvmlErrorString(nvmlReturn_t result)
{
    return result == NVML_ERROR_TIMEOUT ? "Timeout" : "Unknown Error";
}

static nvmlReturn_t give_text(char *out, unsigned length, const char *text)
{
    return snprintf(out, length, "%s", text) < (int)length ? NVML_SUCCESS
                                                           : NVML_ERROR_INSUFFICIENT_SIZE;
}

nvmlReturn_t nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    OBEY_SCRIPT(NULL);
    return give_text(version, length, "580.0.fake");
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *deviceCount)
{
    OBEY_SCRIPT(NULL);
    *deviceCount = card_count;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    if (index >= card_count)
        return NVML_ERROR_INVALID_ARGUMENT;
    OBEY_SCRIPT(&cards[index].whole);
    *device = &cards[index].whole;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    OBEY_SCRIPT(device);
    char text[] = "GPU-xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    for (char *digit; (digit = strchr(text, 'x'));)
        *digit = (char)('1' + device->card->index);
    if (device->place >= 0) {
        memcpy(text, "MIG", sizeof "MIG" - 1);
        text[sizeof text - 3] = 'a';
        text[sizeof text - 2] = (char)('0' + device->place);
    }
    return give_text(uuid, length, text);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    static const char *const models[] = {"Tesla K80", "NVIDIA A100", "NVIDIA H100 80GB HBM3"};
    OBEY_SCRIPT(device);
    char text[NVML_DEVICE_NAME_V2_BUFFER_SIZE];
    snprintf(text, sizeof text, "%s%s", models[device->card->model],
             device->place >= 0 ? " MIG 1g.10gb" : "");
    return give_text(name, length, text);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci)
{
    OBEY_SCRIPT_AS_CARD(device);
    const struct card *card = device->card;
    *pci = (nvmlPciInfo_t){.bus = (unsigned)trait(&card->traits, "bus", 16 + card->index)};
    snprintf(pci->busId, sizeof pci->busId, NVML_DEVICE_PCI_BUS_ID_FMT, 0, pci->bus, 0);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *currentMode, unsigned *pendingMode)
{
    OBEY_SCRIPT_AS_CARD(device);
    *currentMode = is_split(device->card) ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    *pendingMode = NVML_DEVICE_MIG_ENABLE;
    return device->card->model == K80 ? NVML_ERROR_NOT_SUPPORTED : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned *count)
{
    OBEY_SCRIPT_AS_CARD(device);
    *count = MIG_PLACES;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t *migDevice)
{
    OBEY_SCRIPT_AS_CARD(device);
    if (index >= MIG_PLACES || !(trait(&device->card->traits, "mig", 0) >> index & 1))
        return NVML_ERROR_NOT_FOUND;
    *migDevice = &device->card->instances[index];
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned *id)
{
    OBEY_SCRIPT(device);
    *id = (unsigned)(FIRST_GPU_INSTANCE + device->place);
    return device->place >= 0 ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned *id)
{
    OBEY_SCRIPT(device);
    *id = 0;
    return device->place >= 0 ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}
