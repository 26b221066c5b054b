/* What the command learns from DCMI. */
#include "telemetry.h"

#include "sensors.h"

void survey_take(struct survey *survey)
{
    struct visibility visibility;
    visibility_read(&visibility);
    survey->inventory.count = 0;
    survey->inventory.problem = dcmi_load();
    if (!survey->inventory.problem.status)
        inventory_take(&survey->inventory);
    survey->visible = visible_npus(&visibility, &survey->inventory);
}

void telemetry_list_devices(const pmtap_host *host, pmtap_offer offer, void *listener)
{
    (void)host;
    struct survey survey;
    survey_take(&survey);
    for (unsigned i = 0; i < survey.inventory.count; i++) {
        const struct npu *npu = &survey.inventory.npus[i];
        telemetry_offer_device(offer, listener, npu->name, npu->model, npu->uuid,
                               survey.visible.has[i] ? NULL : "hidden by " VISIBLE_VARIABLE);
    }
}

/* The first sensor's error, if none answers. */
static int ping(const struct npu *npu)
{
    int first_error = DCMI_OK;
    for (const struct sensor *sensor = sensors; sensor < sensors + SENSOR_COUNT; sensor++) {
        int error = sensor->read(npu, &(struct reading){0});
        if (!error)
            return DCMI_OK;
        first_error = first_error ? first_error : error;
    }
    return first_error;
}

static struct problem judge(const struct survey *survey)
{
    const struct inventory *inventory = &survey->inventory;
    if (!survey->visible.count)
        return survey->visible.problem;
    if (inventory->problem.status)
        return inventory->problem;
    for (unsigned i = 0; i < inventory->count; i++) {
        int error = survey->visible.has[i] ? ping(&inventory->npus[i]) : DCMI_OK;
        if (error)
            return dcmi_problem(error, inventory->npus[i].name);
    }
    char version[64] = "";
    int error = dcmi.is_v2 ? DCMI(driver_version_v2, version, sizeof version - 1)
                           : DCMI(driver_version, version, sizeof version - 1);
    struct problem none;
    problem_set(&none, PMTAP_OK, NULL, "%u of %u NPUs visible, driver %s", survey->visible.count,
                inventory->count, error ? "of unknown version" : version);
    return none;
}

void telemetry_diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    (void)host;
    struct survey survey;
    survey_take(&survey);
    const struct problem verdict = judge(&survey);
    problem_tell(&verdict, "telemetry", tell, listener);
}
