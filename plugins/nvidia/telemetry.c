/* The sensors of the devices, through NVML. */
#include "device_telemetry.h"
#include "devices.h"
#include "energy.h"
#include "gpm.h"
#include "sensors.h"
#include "visible.h"

struct station {
    struct sampled device; /* its host is null until sampling begins */
    struct stepped_total energy;
    struct sensors sensors;
    struct gpm gpm;
};

static struct {
    const pmtap_host *host;
    struct pace pace;
    bool wants_gpm;
    struct visibility visibility;
    const struct gpu *gpus;
    unsigned count;
    struct station stations[GPU_LIMIT]; /* one for each of `gpus` */
} telemetry;

/* Who did not ask for this backend is warned of doubtful figures, but not that there are none. */
static void tell(const pmtap_host *host, struct problem problem)
{
    if (problem.status == PMTAP_ESTIMATED) {
        problem.status = PMTAP_E_UNSUPPORTED;
        problem_log(&problem, host, "all GPUs are sampled");
    } else {
        telemetry_tell_missing(host, problem);
    }
}

int telemetry_check(const pmtap_host *host)
{
    const int status = pace_check(host, "nvidia");
    if (status < 0 || !telemetry_is_expected(host))
        return status;
    struct survey survey;
    survey_take(&survey);
    inventory_release(&survey.inventory);
    tell(host, survey.visible.problem);
    return survey.visible.count ? PMTAP_OK : survey.visible.problem.status;
}

int telemetry_open(const pmtap_host *host)
{
    if (!pace_open(&telemetry.pace, host, "nvidia"))
        return PMTAP_E_ABSENT;
    const struct problem problem = nvml_load();
    tell(host, problem);
    if (problem.status < 0)
        return problem.status;
    telemetry.host = host;
    telemetry.wants_gpm = host->option_number(host, "gpm");
    visibility_read(&telemetry.visibility);
    devices_open();
    return PMTAP_OK;
}

static bool has_gpm(const struct gpu *gpu)
{
    return telemetry.wants_gpm && !gpu->is_split;
}

static void begin(struct station *station, const struct gpu *gpu)
{
    const pmtap_host *host = telemetry.host;
    station->device =
        (struct sampled){.source = {host, gpu->name, devices_define(host, gpu)}, .gpu = gpu};
    energy_begin(&station->energy, &station->device);
    sensors_begin(&station->sensors, &station->device);
    if (has_gpm(gpu))
        gpm_begin(&station->gpm, &station->device);
}

/* GPM is prepared for every GPU: CUDA may bring any of them later, when the heap is barred. */
void telemetry_start(void)
{
    const struct inventory *inventory = devices_inventory();
    const struct selection visible = visible_gpus(&telemetry.visibility, inventory);
    tell(telemetry.host, visible.problem);
    if (inventory->count && inventory->problem.status == PMTAP_E_GONE)
        tell(telemetry.host, inventory->problem);
    telemetry.gpus = inventory->gpus;
    telemetry.count = inventory->count;
    for (unsigned i = 0; i < telemetry.count; i++) {
        if (has_gpm(&telemetry.gpus[i]))
            gpm_prepare(&telemetry.stations[i].gpm, &telemetry.gpus[i]);
        if (visible.has[i])
            begin(&telemetry.stations[i], &telemetry.gpus[i]);
    }
}

static void sample_all(void)
{
    for (unsigned i = 0; i < telemetry.count; i++) {
        struct station *station = &telemetry.stations[i];
        if (!station->device.gpu && devices_is_adopted(&telemetry.gpus[i]))
            begin(station, &telemetry.gpus[i]);
        if (!station->device.gpu)
            continue;
        energy_sample(&station->energy, &station->device);
        sensors_sample(&station->sensors, &station->device);
        gpm_sample(&station->gpm, &station->device);
    }
    pace_end_round(&telemetry.pace);
}

uint64_t telemetry_poll(void)
{
    sample_all();
    return telemetry.count ? pace_deadline(&telemetry.pace) : 0;
}

/* Levels can be too fresh to read again. A total cannot. */
void telemetry_flush(void)
{
    if (!pace_is_fresh(&telemetry.pace)) {
        sample_all();
        return;
    }
    for (unsigned i = 0; i < telemetry.count; i++)
        energy_sample(&telemetry.stations[i].energy, &telemetry.stations[i].device);
}

void telemetry_close(void)
{
    for (unsigned i = 0; i < telemetry.count; i++) {
        struct station *station = &telemetry.stations[i];
        energy_end(&station->energy, &station->device);
        gpm_end(&station->gpm, &station->device);
        gpm_release(&station->gpm);
        *station = (struct station){0};
    }
    telemetry.count = 0;
    devices_close();
}
