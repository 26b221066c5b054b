#include "quantity.h"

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

pmtap_id quantity_describe(const struct source *device, const struct quantity *quantity)
{
    return describe(device->host, quantity, PMTAP_OK, NULL, NULL);
}

void quantity_lacks(const struct source *device, const struct quantity *quantity, int status,
                    const char *reason)
{
    describe(device->host, quantity, status, reason, device->name);
}

void quantity_emit(const struct source *device, uint64_t time_ns, const pmtap_value *values,
                   uint32_t count)
{
    const pmtap_record record = {.size = sizeof record,
                                 .kind = PMTAP_RECORD_SAMPLE,
                                 .track = device->track,
                                 .end_ns = time_ns,
                                 .values = values,
                                 .value_count = count};
    if (count)
        device->host->emit(device->host, &record);
}

/* The host keeps equal lines once. */
void quantity_warn_of_gap(const struct source *device, const char *what, const char *why)
{
    char text[256];
    snprintf(text, sizeof text, "%s misses samples of %s: %s", device->name, what, why);
    device->host->log(device->host, PMTAP_E_FAILED, text);
}

static void emit_total(const struct stepped_total *total, const struct source *device,
                       uint64_t time_ns, uint64_t value)
{
    quantity_emit(device, time_ns, &(pmtap_value){total->metric, PMTAP_OK, {.u = value}}, 1);
}

void stepped_total_take(struct stepped_total *total, const struct source *device,
                        const struct quantity *quantity, uint64_t value)
{
    uint64_t now_ns = device->host->now_ns();
    if (!total->has_begun)
        *total =
            (struct stepped_total){.has_begun = true, .first_ns = now_ns, .first_value = value};
    if (!total->has_moved && value != total->first_value) {
        total->has_moved = true;
        total->metric = quantity_describe(device, quantity);
        emit_total(total, device, total->first_ns, total->first_value);
    }
    if (total->has_moved)
        emit_total(total, device, now_ns, value);
}

void stepped_total_end(const struct stepped_total *total, const struct source *device,
                       const struct quantity *quantity)
{
    if (total->has_begun && !total->has_moved)
        quantity_lacks(device, quantity, PMTAP_E_ABSENT,
                       "the run ended before the card's counter took a step");
}
