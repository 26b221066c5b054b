#include "probe.h"

#include <stdatomic.h>
#include <stdio.h>

/* A call that blocks is followed by a rest, so that it takes a tenth of the time at most. */
enum { SLOW_CALL_NS = 20000000, REST_FACTOR = 9, MOST_DOUBLINGS = 6 };

#define FALSE_WHILE_PROFILED "the driver reads 0 while the device is profiled"
#define LACKS_PROFILED_TIME "lacks the time of profiling: " FALSE_WHILE_PROFILED

static _Atomic enum loads loads_now;
static atomic_uint loads_changes;

void probes_expect(enum loads loads)
{
    loads_now = loads;
    loads_changes++;
}

void probe_begin(struct probe *probe, const struct sensor *sensor, const struct source *device,
                 const struct npu *npu)
{
    *probe = (struct probe){.sensor = sensor, .read = sensor->read, .device = device, .npu = npu};
}

static uint32_t level_count(const struct sensor *sensor)
{
    uint32_t count = 0;
    while (count < LEVELS_PER_SENSOR && sensor->levels[count].name)
        count++;
    return count;
}

static void emit(struct probe *probe, uint64_t time_ns, const int64_t *levels)
{
    pmtap_value values[LEVELS_PER_SENSOR];
    uint32_t count = level_count(probe->sensor);
    for (uint32_t i = 0; i < count; i++) {
        if (!probe->has_emitted)
            probe->metrics[i] = quantity_describe(probe->device, &probe->sensor->levels[i]);
        values[i] = (pmtap_value){probe->metrics[i], PMTAP_OK, {.i = levels[i]}};
    }
    probe->has_emitted = true;
    quantity_emit(probe->device, time_ns, values, count);
}

static void note(const struct probe *probe, const char *what)
{
    char line[256];
    snprintf(line, sizeof line, "%s of %s %s", probe->sensor->levels[0].name, probe->device->name,
             what);
    probe->device->host->log(probe->device->host, PMTAP_OK, line);
}

static void drop_zeros(struct probe *probe)
{
    if (!probe->has_dropped_zeros)
        note(probe, LACKS_PROFILED_TIME);
    probe->has_dropped_zeros = true;
    probe->zeros = 0;
}

/* A sensor that may be blind proves that it is not with its first other value. Its zeros were then
 * true, and to leave them out would raise the mean. */
static void take_doubtful(struct probe *probe, uint64_t now_ns)
{
    static const int64_t zero[LEVELS_PER_SENSOR];
    if (!probe->reading.levels[0]) {
        if (!probe->zeros++)
            probe->first_zero_ns = now_ns;
        probe->last_zero_ns = now_ns;
        return;
    }
    for (uint64_t i = 0; i < probe->zeros; i++) {
        uint64_t stride_ns =
            i ? (probe->last_zero_ns - probe->first_zero_ns) / (probe->zeros - 1) : 0;
        emit(probe, probe->first_zero_ns + i * stride_ns, zero);
    }
    probe->zeros = 0;
    probe->has_proved_itself = true;
    emit(probe, now_ns, probe->reading.levels);
}

/* `loads` and `changes` are from before the call. The first value after a change proves nothing,
 * for the driver may have measured it earlier. */
static void take_load(struct probe *probe, uint64_t now_ns, enum loads loads, unsigned changes)
{
    if (loads == LOADS_CHANGING || loads != loads_now || changes != loads_changes)
        return;
    bool is_false = loads == LOADS_FALSE;
    bool is_first = changes != probe->changes;
    probe->changes = changes;
    if (is_false || (is_first && probe->zeros))
        drop_zeros(probe);
    if (is_false)
        return;
    if (loads == LOADS_TRUE || probe->has_proved_itself || (is_first && probe->reading.levels[0]))
        emit(probe, now_ns, probe->reading.levels);
    else
        take_doubtful(probe, now_ns);
}

static void take_failure(struct probe *probe)
{
    if (dcmi_is_final(probe->error)) {
        probe->read = NULL;
    } else {
        probe->rounds_to_skip = (1U << probe->failures) - 1;
        probe->failures += probe->failures < MOST_DOUBLINGS;
    }
    if (probe->has_emitted && dcmi_to_pmtap(probe->error) != PMTAP_E_GONE)
        quantity_warn_of_gap(probe->device, probe->sensor->levels[0].name,
                             dcmi_error_text(probe->error));
}

/* Returns the time at which the answer came. */
static uint64_t ask(struct probe *probe)
{
    const struct sensor *sensor = probe->sensor;
    const pmtap_host *host = probe->device->host;
    probe->reading.now_ns = host->now_ns();
    probe->error = probe->read(probe->npu, &probe->reading);
    if (dcmi_is_final(probe->error) && !probe->has_emitted && sensor->fallback &&
        probe->read != sensor->fallback) {
        int first_error = probe->error;
        probe->read = sensor->fallback;
        probe->error = probe->read(probe->npu, &probe->reading);
        if (probe->error == DCMI_E_UNSUPPORTED)
            probe->error = first_error;
    }
    uint64_t now_ns = host->now_ns(), taken_ns = now_ns - probe->reading.now_ns;
    if (taken_ns >= SLOW_CALL_NS) {
        probe->rest_until_ns = now_ns + REST_FACTOR * taken_ns;
        if (REST_FACTOR * taken_ns > host->option_number(host, "interval"))
            note(probe, "is sampled less often, because the driver is slow to answer");
    }
    return now_ns;
}

static bool is_resting(struct probe *probe)
{
    if (!probe->rounds_to_skip)
        return probe->device->host->now_ns() < probe->rest_until_ns;
    probe->rounds_to_skip--;
    return true;
}

bool probe_sample(struct probe *probe)
{
    if (!probe->read || is_resting(probe))
        return true;
    const unsigned changes = loads_changes;
    const enum loads loads = loads_now;
    uint64_t now_ns = ask(probe);
    if (probe->error == DCMI_E_TOO_SOON)
        return true;
    if (probe->error) {
        take_failure(probe);
        return !probe->has_emitted || dcmi_to_pmtap(probe->error) != PMTAP_E_GONE;
    }
    probe->failures = 0;

    if (probe->sensor->blindness == BLIND_WHILE_PROFILED)
        take_load(probe, now_ns, loads, changes);
    else if (probe->sensor->blindness == BLIND_IF_VIRTUAL && !probe->has_proved_itself)
        take_doubtful(probe, now_ns);
    else
        emit(probe, now_ns, probe->reading.levels);
    return true;
}

static const char *why_absent(const struct probe *probe)
{
    if (probe->zeros && probe->sensor->blindness == BLIND_IF_VIRTUAL)
        return "it read 0 throughout: the device was idle, or is passed through to a virtual "
               "machine, where it always does";
    if (probe->zeros || probe->has_dropped_zeros)
        return FALSE_WHILE_PROFILED;
    if (probe->error && probe->error != DCMI_E_TOO_SOON)
        return dcmi_error_text(probe->error);
    return "sampling ended before it had a value";
}

void probe_end(const struct probe *probe)
{
    if (probe->has_emitted && probe->zeros)
        note(probe, LACKS_PROFILED_TIME);
    if (!probe->sensor || probe->has_emitted)
        return;
    int status = probe->error < 0 ? dcmi_to_pmtap(probe->error) : PMTAP_E_ABSENT;
    for (uint32_t i = 0; i < level_count(probe->sensor); i++)
        quantity_lacks(probe->device, &probe->sensor->levels[i], status, why_absent(probe));
}
