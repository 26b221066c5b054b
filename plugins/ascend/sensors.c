/* The call for all loads at once is left alone: it can sleep for 105 ms, and then fail. */
#include "sensors.h"

#define LEVEL(name, unit, scale, help)                         \
    {                                                          \
        name, unit, scale, help, PMTAP_METRIC_GAUGE, PMTAP_I64 \
    }

enum { HCCS_PACKET_BYTES = 20, HCCS_WINDOW_MS = 10, SHORTEST_RATE_NS = 1000000 };

static int sane_if(bool is_sane, int error)
{
    return error || is_sane ? error : DCMI_E_NONSENSE;
}

static bool is_sentinel(int value)
{
    return value == DCMI_NO_VALUE || value == DCMI_BAD_VALUE;
}

/* The 310P has its meter in the card's controller. */
static int read_power(const struct npu *npu, struct reading *reading)
{
    int deciwatts = 0;
    int error =
        npu->is_310p ? DCMI(card_power, npu->card, &deciwatts) : DCMI_ASK(power, npu, &deciwatts);
    reading->levels[0] = deciwatts;
    return sane_if(deciwatts > 0 && !is_sentinel(deciwatts), error);
}

static int read_temperature(const struct npu *npu, struct reading *reading)
{
    int celsius = 0, error = DCMI_ASK(temperature, npu, &celsius);
    reading->levels[0] = celsius;
    return sane_if(!is_sentinel(celsius), error);
}

static int read_load(const struct npu *npu, int unit, struct reading *reading)
{
    unsigned percent = 0;
    int error = DCMI_ASK(load, npu, unit, &percent);
    reading->levels[0] = percent;
    return sane_if(percent <= 100, error);
}

#define LOAD_READER(name, unit)                                     \
    static int name(const struct npu *npu, struct reading *reading) \
    {                                                               \
        return read_load(npu, unit, reading);                       \
    }
LOAD_READER(read_aicore_load, DCMI_LOAD_OF_AICORE)
LOAD_READER(read_cube_load, DCMI_LOAD_OF_CUBE)
LOAD_READER(read_vector_load, DCMI_LOAD_OF_VECTOR)
LOAD_READER(read_aicpu_load, DCMI_LOAD_OF_AICPU)
LOAD_READER(read_hbm_load, DCMI_LOAD_OF_HBM_BANDWIDTH)
LOAD_READER(read_ddr_load, DCMI_LOAD_OF_DDR_BANDWIDTH)

static int read_aicore_clock(const struct npu *npu, struct reading *reading)
{
    unsigned megahertz = 0;
    int error = DCMI_ASK(clock, npu, DCMI_CLOCK_OF_AICORE, &megahertz);
    reading->levels[0] = megahertz;
    return sane_if(megahertz, error);
}

/* A chip without HBM may answer with zeros. */
static int read_hbm(const struct npu *npu, struct reading *reading)
{
    struct dcmi_hbm hbm = {0};
    int error = DCMI_ASK(hbm, npu, &hbm);
    reading->levels[0] = (int64_t)hbm.used_mib;
    reading->levels[1] = hbm.megahertz;
    return !error && !hbm.size_mib ? DCMI_E_UNSUPPORTED
                                   : sane_if(hbm.used_mib <= hbm.size_mib, error);
}

static int read_ddr(const struct npu *npu, struct reading *reading)
{
    struct dcmi_ddr ddr = {0};
    int error = DCMI_ASK(ddr, npu, &ddr);
    reading->levels[0] = (int64_t)(ddr.size_mib - ddr.free_mib);
    reading->levels[1] = ddr.megahertz;
    return sane_if(ddr.size_mib && ddr.free_mib <= ddr.size_mib, error);
}

static int read_hccs_packets(const struct npu *npu, struct reading *reading)
{
    uint64_t elapsed_ns = reading->now_ns - reading->totals_ns, totals[2] = {0, 0};
    if (elapsed_ns < SHORTEST_RATE_NS)
        return DCMI_E_TOO_SOON;
    struct dcmi_hccs_packets packets = {0};
    unsigned size = sizeof packets;
    int error =
        DCMI_ASK(information, npu, DCMI_ABOUT_HCCS, DCMI_HCCS_WIDE_COUNTERS, &packets, &size);
    if (error)
        return error;
    for (int link = 0; link < DCMI_HCCS_LINKS; link++) {
        totals[0] += packets.sent[link];
        totals[1] += packets.received[link];
    }
    /* An administrator can clear the counters. */
    bool has_rate =
        reading->totals_ns && totals[0] >= reading->totals[0] && totals[1] >= reading->totals[1];
    for (int way = 0; way < 2; way++) {
        if (has_rate)
            reading->levels[way] = (int64_t)((double)(totals[way] - reading->totals[way]) *
                                             HCCS_PACKET_BYTES * 1e9 / (double)elapsed_ns);
        reading->totals[way] = totals[way];
    }
    reading->totals_ns = reading->now_ns;
    return has_rate ? DCMI_OK : DCMI_E_TOO_SOON;
}

/* This sleeps for the window. What the manual calls GB is GiB. */
static int read_hccs_rates(const struct npu *npu, struct reading *reading)
{
    const double gib = 1 << 30, most_gib = 1e6;
    struct dcmi_hccs_rates rates = {.window_ms = HCCS_WINDOW_MS};
    int error = DCMI_ASK(hccs_rates, npu, &rates);
    error = sane_if(rates.sent_gib >= 0 && rates.sent_gib < most_gib && rates.received_gib >= 0 &&
                        rates.received_gib < most_gib,
                    error);
    if (!error) {
        reading->levels[0] = (int64_t)(rates.sent_gib * gib);
        reading->levels[1] = (int64_t)(rates.received_gib * gib);
    }
    return error;
}

const struct sensor sensors[SENSOR_COUNT] = {
    {.read = read_power,
     .levels = {LEVEL("power", "W", 0.1, "power that the whole card draws")},
     .is_of_card = true},
    {.read = read_aicore_load,
     .levels = {LEVEL("utilization", "%", 1, "share of time in which the AI Cores worked")},
     .blindness = BLIND_WHILE_PROFILED},
    {.read = read_cube_load,
     .levels = {LEVEL("cube-utilization", "%", 1, "share of time in which the cube units worked")},
     .blindness = BLIND_WHILE_PROFILED},
    {.read = read_vector_load,
     .levels = {LEVEL("vector-utilization", "%", 1,
                      "share of time in which the vector units worked")},
     .blindness = BLIND_WHILE_PROFILED},
    {.read = read_aicpu_load,
     .levels = {LEVEL("aicpu-utilization", "%", 1, "share of time in which the AI CPUs worked")}},
    {.read = read_hbm_load,
     .fallback = read_ddr_load,
     .levels = {LEVEL("memory-utilization", "%", 1, "share of the memory's peak bandwidth")},
     .blindness = BLIND_IF_VIRTUAL},
    {.read = read_hbm,
     .fallback = read_ddr,
     .levels = {LEVEL("memory-used", "B", 1 << 20, "device memory that all processes hold"),
                LEVEL("memory-clock", "Hz", 1e6, "clock of the memory")}},
    {.read = read_temperature, .levels = {LEVEL("temperature", "C", 1, "temperature of the die")}},
    {.read = read_aicore_clock,
     .levels = {LEVEL("core-clock", "Hz", 1e6, "clock of the AI Cores")}},
    {.read = read_hccs_packets,
     .fallback = read_hccs_rates,
     .levels = {LEVEL("hccs-sent", "B/s", 1, "traffic to other NPUs, over all HCCS links"),
                LEVEL("hccs-received", "B/s", 1, "traffic from other NPUs, over all HCCS links")}},
};
