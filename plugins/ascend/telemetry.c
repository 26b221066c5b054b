#include "telemetry.h"

#include "devices.h"
#include "probe.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct station {
    struct source device, card; /* `device` has no host until sampling begins */
    char card_name[NPU_TEXT_SIZE];
    bool is_lost;
    struct probe probes[SENSOR_COUNT];
};

static struct {
    const pmtap_host *host;
    struct pace pace;
    struct inventory inventory;
    struct station stations[NPU_LIMIT]; /* one for each NPU of the inventory */
} telemetry;

/* Most machines have no NPU, and the search for a library takes dozens of system calls. */
struct problem telemetry_load(const pmtap_host *host)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/davinci_manager", host->option(host, "dev"));
    if (!(host->flags & PMTAP_HOST_CHOSEN_BY_AUTO) || access(path, F_OK) == 0)
        return dcmi_load();
    struct problem problem;
    problem_set(&problem, PMTAP_E_ABSENT, NULL, "no Ascend driver was found (no %.300s)", path);
    return problem;
}

int telemetry_check(const pmtap_host *host)
{
    const int status = pace_check(host, "ascend");
    if (status < 0 || !telemetry_is_expected(host))
        return status;
    struct survey survey;
    survey_take(&survey);
    return telemetry_tell_missing(host, survey.visible.problem);
}

int telemetry_open(const pmtap_host *host)
{
    if (!pace_open(&telemetry.pace, host, "ascend"))
        return PMTAP_E_ABSENT;
    telemetry.host = host;
    return telemetry_tell_missing(host, telemetry_load(host));
}

/* The first chip of a card has the meter of all, whether or not this process uses that chip. */
static void begin_card(const struct npu *npu, const struct sensor *sensor)
{
    while (npu > telemetry.inventory.npus && npu[-1].card == npu->card)
        npu--;
    struct station *station = &telemetry.stations[npu - telemetry.inventory.npus];
    struct probe *probe = &station->probes[sensor - sensors];
    if (probe->sensor)
        return;
    station->card = (struct source){telemetry.host, station->card_name,
                                    devices_define_card(npu, station->card_name)};
    probe_begin(probe, sensor, &station->card, npu);
}

static void begin(struct station *station, const struct npu *npu)
{
    station->device = (struct source){telemetry.host, npu->name, devices_adopt(npu->logic_id)};
    for (int i = 0; i < SENSOR_COUNT; i++) {
        if (sensors[i].is_of_card && npu->shares_card)
            begin_card(npu, &sensors[i]);
        else
            probe_begin(&station->probes[i], &sensors[i], &station->device, npu);
    }
}

void telemetry_start(void)
{
    struct inventory *inventory = &telemetry.inventory;
    inventory_take(inventory);
    devices_use(inventory);
    const struct selection visible = visible_npus(devices_visibility(), inventory);
    telemetry_tell_missing(telemetry.host, visible.count ? inventory->problem : visible.problem);
    for (unsigned i = 0; i < inventory->count; i++) {
        if (visible.has[i])
            begin(&telemetry.stations[i], &inventory->npus[i]);
    }
}

static void sample(struct station *station, const struct npu *npu)
{
    for (int i = 0; i < SENSOR_COUNT && !station->is_lost; i++) {
        if (probe_sample(&station->probes[i]))
            continue;
        const struct problem problem = dcmi_problem(station->probes[i].error, npu->name);
        problem_log(&problem, telemetry.host, "telemetry ends early");
        station->is_lost = true;
    }
}

static void sample_all(void)
{
    const struct npu *npus = telemetry.inventory.npus;
    for (unsigned i = 0; i < telemetry.inventory.count; i++) {
        if (!telemetry.stations[i].device.host && devices_is_adopted(npus[i].logic_id))
            begin(&telemetry.stations[i], &npus[i]);
    }
    for (unsigned i = 0; i < telemetry.inventory.count; i++)
        sample(&telemetry.stations[i], &npus[i]);
    pace_end_round(&telemetry.pace);
}

uint64_t telemetry_poll(void)
{
    sample_all();
    return telemetry.inventory.count ? pace_deadline(&telemetry.pace) : 0;
}

/* Energy comes from power, so the samples should reach the end. */
void telemetry_flush(void)
{
    if (!pace_is_fresh(&telemetry.pace))
        sample_all();
}

void telemetry_close(void)
{
    for (unsigned i = 0; i < telemetry.inventory.count; i++) {
        for (int sensor = 0; sensor < SENSOR_COUNT; sensor++)
            probe_end(&telemetry.stations[i].probes[sensor]);
        telemetry.stations[i] = (struct station){0};
    }
}
