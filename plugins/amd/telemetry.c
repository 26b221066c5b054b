#include "telemetry.h"

#include "devices.h"
#include "station.h"
#include "visible.h"

static struct {
    const pmtap_host *host;
    uint64_t interval_ns, sampled_ns;
    struct visibility visibility;
    const struct gpu *gpus;
    unsigned count;
    struct station stations[GPU_LIMIT]; /* one for each of `gpus` */
} telemetry;

/* Who did not ask for this backend is not warned that there are no figures. */
static int tell(const pmtap_host *host, struct problem problem)
{
    const int status = problem.status;
    problem.status = host->flags & PMTAP_HOST_CHOSEN_BY_AUTO ? PMTAP_OK : status;
    if (status < 0)
        problem_log(&problem, host, "telemetry is missing");
    return status;
}

int telemetry_check(const pmtap_host *host)
{
    int status = quantity_check_interval(host, "amd");
    if (status < 0 || host->flags & PMTAP_HOST_CHOSEN_BY_AUTO ||
        !host->option_number(host, "telemetry"))
        return status;
    struct survey survey;
    survey_take(&survey, host);
    return tell(host, survey.visible.problem);
}

int telemetry_open(const pmtap_host *host)
{
    if (!host->option_number(host, "telemetry")) {
        host->log(host, PMTAP_OK, "telemetry is off");
        return PMTAP_E_ABSENT;
    }
    telemetry.interval_ns = quantity_check_interval(host, "amd") == PMTAP_OK
                                ? host->option_number(host, "interval")
                                : SHORTEST_SAMPLING_NS;
    const int status = tell(host, devices_open(host));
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
        telemetry.sampled_ns = telemetry.host->now_ns();
}

/* The totals get their first reading while the application still waits. */
void telemetry_start(void)
{
    const struct inventory *inventory = devices_inventory(telemetry.host);
    const struct selection visible = visible_gpus(&telemetry.visibility, inventory);
    tell(telemetry.host, visible.problem);
    telemetry.gpus = inventory->gpus;
    telemetry.count = inventory->count;
    telemetry.sampled_ns = 0;
    for (unsigned i = 0; i < telemetry.count; i++) {
        if (visible.has[i])
            station_begin(&telemetry.stations[i], telemetry.host, &telemetry.gpus[i]);
    }
    sample_all(TOTALS_ONLY);
}

/* The interval runs from the end of a round, so slow firmware is not asked without a pause. */
uint64_t telemetry_poll(uint64_t now_ns)
{
    (void)now_ns;
    sample_all(EVERYTHING);
    bool goes_on = telemetry.count && telemetry.interval_ns < UINT64_MAX - telemetry.sampled_ns;
    return goes_on ? telemetry.sampled_ns + telemetry.interval_ns : 0;
}

/* Levels can be too fresh to read again. A total cannot. */
void telemetry_flush(void)
{
    const bool is_fresh = telemetry.host->now_ns() - telemetry.sampled_ns < SHORTEST_SAMPLING_NS;
    sample_all(is_fresh ? TOTALS_ONLY : EVERYTHING);
}

void telemetry_close(void)
{
    for (unsigned i = 0; i < telemetry.count; i++)
        station_end(&telemetry.stations[i]);
    telemetry.count = 0;
}

uint64_t telemetry_bytes_read(void)
{
    return sysfs_bytes_read();
}
