#include "tracks.h"

#include "../devices.h"
#include "library.h"
#include "streams.h"

#include <pthread.h>
#include <stdio.h>

static struct {
    pthread_mutex_t lock;
    struct {
        CUuuid uuid;
        char model[96];
        bool is_known;
        pmtap_id id;
    } devices[DEVICE_LIMIT];
} tracks = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void learn(void)
{
    int count = 0;
    driver.DeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count && ordinal < DEVICE_LIMIT; ordinal++) {
        __typeof__(*tracks.devices) *known = &tracks.devices[ordinal];
        CUdevice device;
        known->is_known = !driver.DeviceGet(&device, ordinal) &&
                          !driver.DeviceGetName(known->model, sizeof known->model, device) &&
                          !driver.DeviceGetUuid_v2(&known->uuid, device);
    }
}

void tracks_learn_devices(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn);
}

static pmtap_id find_device(const pmtap_host *host, uint32_t ordinal)
{
    if (ordinal >= DEVICE_LIMIT)
        return 0;
    __typeof__(*tracks.devices) *device = &tracks.devices[ordinal];
    if (!device->id && device->is_known) {
        device->id = devices_adopt(host, (const unsigned char *)device->uuid.bytes, device->model,
                                   (int)ordinal);
    } else if (!device->id) {
        char name[32];
        snprintf(name, sizeof name, "CUDA device %u", ordinal);
        device->id = host->define(host, "device", name, 0, NULL);
    }
    return device->id;
}

pmtap_id tracks_device(const pmtap_host *host, uint32_t ordinal)
{
    tracks_learn_devices();
    pthread_mutex_lock(&tracks.lock);
    pmtap_id id = find_device(host, ordinal);
    pthread_mutex_unlock(&tracks.lock);
    return id;
}

pmtap_id tracks_stream(const pmtap_host *host, uint32_t ordinal, uint32_t stream)
{
    tracks_learn_devices();
    pthread_mutex_lock(&tracks.lock);
    pmtap_id id = streams_track(host, find_device(host, ordinal), "stream", stream);
    pthread_mutex_unlock(&tracks.lock);
    return id;
}
