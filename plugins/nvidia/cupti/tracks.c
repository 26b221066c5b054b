#include "tracks.h"

#include "../devices.h"
#include "library.h"

#include <pthread.h>
#include <stdio.h>

/* Each track takes one of the recording's names, and some programs make a stream for each task. */
enum { STREAM_LIMIT = 256, STREAM_PLACES = 2 * STREAM_LIMIT };

static struct {
    pthread_mutex_t lock;
    struct {
        CUuuid uuid;
        char model[96];
        bool is_known;
        pmtap_id id, other_streams;
    } devices[DEVICE_LIMIT];
    struct stream {
        uint32_t ordinal, number;
        pmtap_id id;
    } streams[STREAM_PLACES];
    uint32_t stream_count;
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

static pmtap_id find_stream(const pmtap_host *host, uint32_t ordinal, uint32_t number)
{
    struct stream *stream;
    for (uint32_t place = number + 61 * ordinal;; place++) {
        stream = &tracks.streams[place % STREAM_PLACES];
        if (!stream->id)
            break;
        if (stream->ordinal == ordinal && stream->number == number)
            return stream->id;
    }
    pmtap_id device = find_device(host, ordinal);
    if (device && tracks.stream_count == STREAM_LIMIT) {
        pmtap_id *rest = &tracks.devices[ordinal].other_streams;
        *rest = *rest ? *rest : host->define(host, "track", "other streams", device, NULL);
        return *rest ? *rest : device;
    }
    char name[32];
    snprintf(name, sizeof name, "stream %u", number);
    *stream = (struct stream){ordinal, number,
                              device ? host->define(host, "track", name, device, NULL) : 0};
    tracks.stream_count += stream->id != 0;
    return stream->id ? stream->id : device;
}

pmtap_id tracks_stream(const pmtap_host *host, uint32_t ordinal, uint32_t stream)
{
    tracks_learn_devices();
    pthread_mutex_lock(&tracks.lock);
    pmtap_id id = find_stream(host, ordinal, stream);
    pthread_mutex_unlock(&tracks.lock);
    return id;
}
