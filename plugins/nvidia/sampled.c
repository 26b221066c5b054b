#include "sampled.h"

/* An instance is lost with its card. The host keeps equal lines once. */
bool sampled_is_lost(struct sampled *device, nvml_status result)
{
    if (!device->is_lost && nvml_is_lost(result)) {
        const struct problem problem = nvml_problem(result, device->gpu->card->name);
        problem_log(&problem, device->source.host, "telemetry ends early");
        device->is_lost = true;
    }
    return device->is_lost;
}
