/* What `pmtap doctor` and `pmtap list` learn from sysfs. */
#include "device_telemetry.h"
#include "sensors.h"
#include "visible.h"

#include <stdio.h>

void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    struct survey survey;
    survey_take(&survey, host);
    for (unsigned i = 0; i < survey.inventory.count; i++) {
        const struct gpu *gpu = &survey.inventory.gpus[i];
        const char *remark = survey.visible.has[i] ? NULL
                             : gpu->render_error   ? "no access to its render device"
                                                   : "hidden by a visibility variable";
        telemetry_offer_device(offer, listener, gpu->name, gpu->model, gpu->uuid, remark);
    }
}

/* The first visible card on which `sensor` fails, as a problem. A sleeping one is not asked. */
static struct problem try_sensor(const struct survey *survey, enum sensor sensor, const char *cure,
                                 unsigned *sleepers)
{
    struct problem problem = survey->visible.problem;
    *sleepers = 0;
    for (unsigned i = 0; i < survey->inventory.count && !problem.status; i++) {
        const struct gpu *gpu = &survey->inventory.gpus[i];
        if (!survey->visible.has[i] || gpu_is_partition(gpu))
            continue;
        struct sensors sensors;
        struct snapshot snapshot;
        sensors_find(&sensors, gpu);
        snapshot_take(&snapshot, gpu);
        const struct reading reading = sensors_read(&sensors, gpu, &snapshot, sensor);
        *sleepers += snapshot.is_asleep;
        if (reading.outcome != MEASURED && reading.outcome != SECOND_DIE && !snapshot.is_asleep)
            problem_set(&problem, reading_status(reading), cure, "%s, %s: %s", gpu->name,
                        sensor_quantities[sensor].name, reading_reason(reading));
    }
    return problem;
}

static void pass_on(struct problem verdict, const char *feature, const char *finding,
                    unsigned sleepers, pmtap_verdict tell, void *listener)
{
    if (!verdict.status && sleepers)
        snprintf(verdict.cause, sizeof verdict.cause, "%s; %u asleep and not tried", finding,
                 sleepers);
    tell(listener, feature, verdict.status, verdict.cause[0] ? verdict.cause : finding,
         verdict.cure);
}

void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct survey survey;
    survey_take(&survey, host);
    unsigned nodes = 0, sleepers;
    for (unsigned i = 0; i < survey.inventory.count; i++)
        nodes += !survey.inventory.gpus[i].is_split;
    char finding[64];
    snprintf(finding, sizeof finding, "%u of %u GPUs visible", survey.visible.count, nodes);

    struct problem verdict = try_sensor(
        &survey, UTILIZATION, "see `dmesg`; a virtual machine may have no sensors", &sleepers);
    pass_on(verdict, "telemetry", finding, sleepers, tell, listener);
    verdict = try_sensor(&survey, ENERGY, "the report estimates it from power, where there is that",
                         &sleepers);
    pass_on(verdict, "energy", "from each package's own counter", sleepers, tell, listener);
}
