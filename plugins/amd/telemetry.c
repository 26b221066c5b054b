/* The sensors of the devices, from amdgpu's sysfs. No descriptor is kept, so a fork needs no care.
 */
#include "device_telemetry.h"
#include "devices.h"
#include "station.h"
#include "visible.h"

static struct {
    const pmtap_host *host;
    struct pace pace;
    struct visibility visibility;
    const struct gpu *gpus;
    unsigned count;
    struct station stations[GPU_LIMIT]; /* one for each of `gpus` */
} telemetry;

int telemetry_check(const pmtap_host *host)
{
    const int status = pace_check(host, "amd");
    if (status < 0 || !telemetry_is_expected(host))
        return status;
    struct survey survey;
    survey_take(&survey, host);
    return telemetry_tell_missing(host, survey.visible.problem);
}

int telemetry_open(const pmtap_host *host)
{
    if (!pace_open(&telemetry.pace, host, "amd"))
        return PMTAP_E_ABSENT;
    const int status = telemetry_tell_missing(host, devices_open(host));
    if (status < 0)
        return status;
    telemetry.host = host;
    visibility_read(&telemetry.visibility);
    return PMTAP_OK;
}

/* A card precedes its partitions, so one snapshot serves them all. */
static void sample_all(enum extent extent)
{
    struct snapshot snapshot;
    const struct gpu *card = NULL;
    for (unsigned i = 0; i < telemetry.count; i++) {
        const struct gpu *gpu = &telemetry.gpus[i];
        struct station *station = &telemetry.stations[i];
        const bool is_new = !station->source.host;
        if (is_new && !devices_is_adopted(gpu))
            continue;
        if (is_new)
            station_begin(station, telemetry.host, gpu);
        if (gpu->card != card)
            snapshot_take(&snapshot, gpu->card);
        card = gpu->card;
        station_sample(station, &snapshot, is_new ? EVERYTHING : extent);
    }
    if (extent == EVERYTHING)
        pace_end_round(&telemetry.pace);
}

/* The totals get their first reading while the application still waits. */
void telemetry_start(void)
{
    const struct inventory *inventory = devices_inventory(telemetry.host);
    const struct selection visible = visible_gpus(&telemetry.visibility, inventory);
    telemetry_tell_missing(telemetry.host, visible.problem);
    telemetry.gpus = inventory->gpus;
    telemetry.count = inventory->count;
    for (unsigned i = 0; i < telemetry.count; i++) {
        if (visible.has[i])
            station_begin(&telemetry.stations[i], telemetry.host, &telemetry.gpus[i]);
    }
    sample_all(TOTALS_ONLY);
}

uint64_t telemetry_poll(void)
{
    sample_all(EVERYTHING);
    return telemetry.count ? pace_deadline(&telemetry.pace) : 0;
}

/* Levels can be too fresh to read again. A total cannot. */
void telemetry_flush(void)
{
    sample_all(pace_is_fresh(&telemetry.pace) ? TOTALS_ONLY : EVERYTHING);
}

void telemetry_close(void)
{
    for (unsigned i = 0; i < telemetry.count; i++)
        station_end(&telemetry.stations[i]);
    telemetry.count = 0;
}
