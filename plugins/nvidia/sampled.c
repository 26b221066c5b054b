#include "sampled.h"

#include <stdio.h>

static pmtap_id describe(const pmtap_host *host, const struct quantity *quantity, int status,
                         const char *reason, const char *device_name)
{
    const pmtap_attribute attributes[] = {
        {"help", quantity->help}, {device_name ? "device" : NULL, device_name}, {NULL, NULL}};
    const pmtap_metric metric = {.size = sizeof metric,
                                 .type = quantity->type,
                                 .kind = quantity->kind,
                                 .scope = PMTAP_OF_DEVICE,
                                 .name = quantity->name,
                                 .unit = quantity->unit,
                                 .scale = quantity->scale,
                                 .status = status,
                                 .reason = reason,
                                 .attributes = attributes};
    return host->add_metric(host, &metric);
}

pmtap_id sampled_metric(const struct sampled *device, const struct quantity *quantity)
{
    return describe(device->host, quantity, PMTAP_OK, NULL, NULL);
}

void sampled_lacks(const struct sampled *device, const struct quantity *quantity, int status,
                   const char *reason)
{
    describe(device->host, quantity, status, reason, device->gpu->name);
}

void sampled_emit(const struct sampled *device, uint64_t time_ns, const pmtap_value *values,
                  uint32_t count)
{
    const pmtap_record record = {.size = sizeof record,
                                 .kind = PMTAP_SAMPLE,
                                 .track = device->track,
                                 .end_ns = time_ns,
                                 .values = values,
                                 .value_count = count};
    if (count)
        device->host->emit(device->host, &record);
}

/* An instance is lost with its card. The host keeps equal lines once. */
bool sampled_is_lost(struct sampled *device, nvml_status result)
{
    if (!device->is_lost && nvml_is_lost(result)) {
        const struct problem problem = nvml_problem(result, device->gpu->card->name);
        problem_log(&problem, device->host, "telemetry ends early");
        device->is_lost = true;
    }
    return device->is_lost;
}

void sampled_warn_of_gap(const struct sampled *device, const char *what, nvml_status error)
{
    char text[256];
    snprintf(text, sizeof text, "%s misses samples of %s: %s", device->gpu->name, what,
             nvml_error_text(error));
    device->host->log(device->host, PMTAP_E_FAILED, text);
}
