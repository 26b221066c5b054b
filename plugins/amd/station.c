#include "station.h"

#include "devices.h"

#include <stdio.h>

void station_begin(struct station *station, const pmtap_host *host, const struct gpu *gpu)
{
    *station = (struct station){.source = {host, gpu->name, devices_define(host, gpu)}, .gpu = gpu};
    if (!gpu_is_partition(gpu))
        sensors_find(&station->sensors, gpu);
}

static void describe_absent(struct station *station, enum sensor sensor)
{
    struct channel *channel = &station->channels[sensor];
    const enum outcome outcome = channel->last.outcome;
    if (channel->has_worked || channel->is_described_absent || outcome == MEASURED ||
        outcome == NOT_ITS_OWN)
        return;
    channel->is_described_absent = true;
    quantity_lacks(&station->source, &sensor_quantities[sensor], reading_status(channel->last),
                   reading_reason(channel->last));
}

static bool is_gap(const struct channel *channel)
{
    const enum outcome outcome = channel->last.outcome;
    return channel->has_worked && outcome != MEASURED && outcome != TOO_SOON;
}

/* One line for a device that gives nothing any more. Its card speaks for a partition. */
static void tell_of_gaps(const struct station *station, bool is_silent)
{
    for (enum sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        const struct channel *channel = &station->channels[sensor];
        if (!is_gap(channel) || (is_silent && gpu_is_partition(station->gpu)))
            continue;
        const bool is_gone = is_silent && channel->last.outcome == NOT_OFFERED;
        quantity_warn_of_gap(&station->source,
                             is_silent ? "all sensors" : sensor_quantities[sensor].name,
                             is_gone ? "the device is gone" : reading_reason(channel->last));
        if (is_silent)
            return;
    }
}

/* Sleep is no fault, so this goes to the recording alone. The host keeps equal lines once. */
static void tell_of_sleep(const struct station *station)
{
    char text[160];
    snprintf(text, sizeof text, "%s was not sampled while it was asleep", station->gpu->card->name);
    station->source.host->log(station->source.host, PMTAP_OK, text);
}

void station_sample(struct station *station, const struct snapshot *snapshot, enum extent extent)
{
    const struct source *source = &station->source;
    pmtap_value values[SENSOR_COUNT];
    uint32_t count = 0;
    for (enum sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        const struct quantity *quantity = &sensor_quantities[sensor];
        struct channel *channel = &station->channels[sensor];
        if (extent == TOTALS_ONLY && quantity->kind != PMTAP_METRIC_CUMULATIVE)
            continue;
        channel->last = sensors_read(&station->sensors, station->gpu, snapshot, sensor);
        if (channel->last.outcome != MEASURED) {
            if (!reading_may_pass(channel->last))
                describe_absent(station, sensor);
            continue;
        }
        if (sensor == ENERGY) {
            stepped_total_take(&station->energy, source, quantity, channel->last.word.u);
        } else {
            channel->metric =
                channel->has_worked ? channel->metric : quantity_describe(source, quantity);
            values[count++] = (pmtap_value){channel->metric, PMTAP_OK, channel->last.word};
        }
        channel->has_worked = true;
    }
    quantity_emit(source, source->host->now_ns(), values, count);
    if (extent == TOTALS_ONLY)
        return;
    sensors_mark(&station->sensors, snapshot);
    if (snapshot->is_asleep)
        tell_of_sleep(station);
    else
        tell_of_gaps(station, !count);
}

void station_end(struct station *station)
{
    if (!station->source.host)
        return;
    for (enum sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        describe_absent(station, sensor);
    stepped_total_end(&station->energy, &station->source, &sensor_quantities[ENERGY]);
    station->source.host = NULL;
}
