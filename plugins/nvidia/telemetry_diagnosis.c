/* What `pmtap doctor` and `pmtap list` learn from NVML. */
#include "device_telemetry.h"
#include "gpm.h"
#include "sensors.h"
#include "visible.h"

#include <stdio.h>

void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    (void)host;
    struct survey survey;
    survey_take(&survey);
    inventory_release(&survey.inventory);
    for (unsigned i = 0; i < survey.inventory.count; i++) {
        const struct gpu *gpu = &survey.inventory.gpus[i];
        telemetry_offer_device(offer, listener, gpu->name, gpu->model, gpu->uuid,
                               survey.visible.has[i] ? NULL : "hidden by CUDA_VISIBLE_DEVICES");
    }
}

static struct problem judge_telemetry(const struct survey *survey)
{
    const struct inventory *inventory = &survey->inventory;
    if (inventory->problem.status == PMTAP_E_GONE)
        return inventory->problem;
    unsigned cards = 0, visible_cards = 0;
    for (unsigned i = 0; i < inventory->count; i++) {
        const struct gpu *gpu = &inventory->gpus[i];
        if (gpu_is_instance(gpu))
            continue;
        nvml_status error = survey->visible.has[i] ? sensors_ping(gpu) : NVML_OK;
        if (error)
            return nvml_problem(error, gpu->name);
        cards++;
        visible_cards += survey->visible.has[i];
    }
    if (survey->visible.problem.status)
        return survey->visible.problem;

    struct problem none = {PMTAP_OK, "", NULL};
    char version[NVML_VERSION_SIZE];
    bool has_version = NVML(SystemGetDriverVersion, version, sizeof version) == NVML_OK;
    snprintf(none.cause, sizeof none.cause, "%u of %u GPUs visible, driver %s", visible_cards,
             cards, has_version ? version : "of unknown version");
    return none;
}

static struct problem judge_gpm(const struct survey *survey)
{
    if (!survey->visible.count)
        return survey->visible.problem;
    unsigned tried = 0;
    for (unsigned i = 0; i < survey->inventory.count; i++) {
        const struct gpu *gpu = &survey->inventory.gpus[i];
        if (!survey->visible.has[i] || gpu->is_split)
            continue;
        nvml_status error = gpm_try(gpu);
        tried++;
        if (!error)
            continue;
        struct problem problem = nvml_problem(error, gpu->name);
        snprintf(problem.cause, sizeof problem.cause, "%s: %s", gpu->name, gpm_error_text(error));
        if (error == NVML_E_NOT_SUPPORTED)
            problem.cure = "nvidia.counters = sampling gives like figures from hardware counters";
        return problem;
    }
    if (!tried)
        return (struct problem){PMTAP_E_ABSENT, "MIG is on, but no instance is visible",
                                "create one with `nvidia-smi mig`, or ask the scheduler for one"};
    return (struct problem){PMTAP_OK, "every visible GPU gives the load of its units", NULL};
}

void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    struct survey survey;
    survey_take(&survey);
    struct problem verdict = judge_telemetry(&survey);
    problem_tell(&verdict, "telemetry", tell, listener);
    verdict = judge_gpm(&survey);
    problem_tell(&verdict, "gpm", tell, listener);
    inventory_release(&survey.inventory);
}
