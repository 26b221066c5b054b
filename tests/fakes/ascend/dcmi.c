/* libdcmi.so. NPU n draws 100 + n W, is at 40 + n C, and has 60 + n % of its cores busy. */
#include "fake.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    E_ARGUMENT = -8001,
    E_NOT_PERMITTED = -8002,
    E_TIMEOUT = -8006,
    E_BAD_ID = -8007,
    E_NO_DEVICE = -8008,
    E_IN_CONTAINER = -8013,
    E_OCCUPIED = -8020,
    E_UNSUPPORTED = -8255
};
enum model { M310P, M910, M910B, MA3, M950 };
enum query { CHIP, PCI, POWER, CARD_POWER, TEMPERATURE, LOAD, CLOCK, HBM, DDR, RATES, PACKETS };
enum { NPU_LIMIT = 16, CARD_COUNT = 4 };

static const int card_ids[CARD_COUNT] = {224, 1792, 32896, 40000};
static struct npu {
    enum model model;
    int card, chip, logic_id;
    unsigned calls[PACKETS + 1], memory_loads;
} npus[NPU_LIMIT];
static int npu_count, card_count;

static int start(bool is_v2)
{
    static const char *const names[] = {"310p", "910", "910b", "a3", "950"};
    fake_require(syscall(SYS_gettid) != fake.program_thread, "DCMI stays off the program's thread");
    if (fake_has("occupied")) /* by another container */
        return E_OCCUPIED;
    npu_count = card_count = 0;
    for (const char *word = fake_cards(); *word && card_count < CARD_COUNT; card_count++) {
        size_t length = strcspn(word, ",");
        enum model model = M310P;
        while (model < M950 &&
               (strlen(names[model]) != length || strncmp(names[model], word, length) != 0))
            model++;
        if ((model == M950) != is_v2 || fake_has("future")) /* a third version of the calls */
            return E_UNSUPPORTED;
        for (int chip = 0; chip < (model == M310P || model == MA3 ? 2 : 1); chip++, npu_count++)
            npus[npu_count] = (struct npu){model, card_ids[card_count], chip, npu_count, {0}, 0};
        word += length + (word[length] == ',');
    }
    return 0;
}

static int give_load(struct npu *npu, int type, void *out)
{
    bool is_blind = fake.is_counting || (fake.is_tracing && fake_has("blinded-by-mspti"));
    unsigned percent = type == 2 ? 60U + npu->logic_id : type == 12 ? 30 : type == 3 ? 5 : 20;
    if (type != 2 && type != 3 && type != (npu->model == M310P ? 5 : 10) &&
        (type != 12 || npu->model == M910) && (type != 14 || npu->model != M950))
        return E_UNSUPPORTED;
    if ((is_blind && (type == 2 || type == 12 || type == 14)) || (type == 10 && fake_has("vm")) ||
        (type == 10 && fake_has("wakes") && npu->memory_loads++ < 3))
        percent = 0;
    PUT(out, 0, unsigned, percent);
    return 0;
}

static int give_rates(const struct npu *npu, void *out)
{
    int32_t window_ms;
    double totals[2];
    if ((npu->model != M910B && npu->model != MA3) || fake_has("split"))
        return E_UNSUPPORTED;
    memcpy(&window_ms, out, sizeof window_ms);
    if (window_ms < 1 || window_ms > 1000)
        return E_ARGUMENT;
    usleep((unsigned)window_ms * 1000);
    memcpy(totals, (uint8_t *)out + 8, sizeof totals);
    memset((uint8_t *)out + 24, 0, 256);
    PUT(out, 8, double, totals[0] + 2);
    PUT(out, 16, double, totals[1] + 0.5);
    return 0;
}

/* Links 1 and 15 each send a packet in 20 ns, and link 1 receives one in 40. */
static int give_packets(const struct npu *npu, void *out)
{
    static struct timespec cleared;
    struct timespec now;
    if ((npu->model != M910B && npu->model != MA3) || fake_has("old") || fake_has("split"))
        return E_UNSUPPORTED;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (fake_has("cleared") && npu->calls[PACKETS] == 3)
        cleared = now;
    uint64_t ns =
        (uint64_t)((now.tv_sec - cleared.tv_sec) * 1000000000 + now.tv_nsec - cleared.tv_nsec);
    memset(out, 0, 1024);
    PUT(out, 8, uint64_t, ns / 20);
    PUT(out, 120, uint64_t, ns / 20);
    PUT(out, 136, uint64_t, ns / 40);
    PUT(out, 256, uint64_t, ns);
    return 0;
}

static int give_power(const struct npu *npu, enum query query, void *out)
{
    unsigned call = npu->calls[query] - 1;
    PUT(out, 0, int, 1000 + 10 * npu->logic_id);
    if (fake_has("slow"))
        usleep(105000);
    if (fake_has("hangs") && call)
        pause();
    if (fake_has("container"))
        return E_IN_CONTAINER;
    if ((fake_has("flaky") && call == 1) || fake_has("timeouts")) {
        PUT(out, 0, int, 9999);
        return E_TIMEOUT;
    }
    return (query == CARD_POWER) == (npu->model == M310P) ? 0 : E_UNSUPPORTED;
}

static int give_identity(const struct npu *npu, enum query query, uint8_t *out)
{
    static const char *const names[] = {"310P3", "910A", "910B3", "Ascend910", "Ascend950PR"};
    memset(out, 0, query == PCI ? 64 : npu->model == M950 ? 132 : 100);
    if (query == PCI) {
        PUT(out, 0, uint32_t, 0x19e5);
        PUT(out, 20, uint32_t, 0xc1 + npu->logic_id - (npu->model == M310P ? npu->chip : 0));
        return 0;
    }
    stpcpy((char *)out, "Ascend");
    stpcpy((char *)out + 32, names[npu->model]);
    if (npu->model == M950)
        stpcpy((char *)out + 100, "9579");
    return 0;
}

static int give_memory(const struct npu *npu, enum query query, void *out)
{
    if ((query == DDR) != (npu->model == M310P))
        return E_UNSUPPORTED;
    memset(out, 0, query == DDR ? 112 : 32);
    PUT(out, 0, uint64_t, query == DDR ? 21500 : 65536);
    PUT(out, query == DDR ? 8 : 16, uint64_t, query == DDR ? 20000 : 3400);
    PUT(out, query == DDR ? 16 : 8, uint32_t, query == DDR ? 2133 : 1600);
    return 0;
}

static int answer(struct npu *npu, enum query query, int type, void *out)
{
    unsigned call = npu->calls[query]++;
    if (fake_has("denied"))
        return E_NOT_PERMITTED;
    if (fake_has("lost") && npu->logic_id == 0 && call >= 2)
        return E_NO_DEVICE;
    switch (query) {
    case POWER:
    case CARD_POWER:
        return give_power(npu, query, out);
    case TEMPERATURE:
        PUT(out, 0, int, 40 + npu->logic_id);
        if (fake_has("sentinels") && (call == 1 || call == 3))
            PUT(out, 0, int, call == 1 ? 0x7ffd : 0x7fff);
        return 0;
    case LOAD:
        return give_load(npu, type, out);
    case CLOCK:
        PUT(out, 0, unsigned, 1800);
        return type == 7 ? 0 : E_UNSUPPORTED;
    case RATES:
        return give_rates(npu, out);
    case PACKETS:
        return give_packets(npu, out);
    default:
        return give_memory(npu, query, out);
    }
}

static enum fake_sensor sensor_of(enum query query, int type)
{
    static const enum fake_sensor sensors[] = {
        [POWER] = FAKE_POWER, [CARD_POWER] = FAKE_POWER, [TEMPERATURE] = FAKE_TEMPERATURE,
        [CLOCK] = FAKE_CLOCK, [HBM] = FAKE_MEMORY,       [DDR] = FAKE_MEMORY,
        [RATES] = FAKE_LINKS, [PACKETS] = FAKE_LINKS};
    if (query != LOAD)
        return sensors[query];
    return type == 2    ? FAKE_CORE_LOAD
           : type == 12 ? FAKE_VECTOR_LOAD
           : type == 14 ? FAKE_CUBE_LOAD
           : type == 3  ? FAKE_CPU_LOAD
                        : FAKE_MEMORY_LOAD;
}

static int answer_and_count(struct npu *npu, enum query query, int type, void *out)
{
    const enum fake_sensor sensor = sensor_of(query, type);
    const bool is_last = npu->logic_id == npu_count - 1;
    if (is_last && fake.calls[sensor]++ == 1 && fake_has("stalls") && sensor % 2)
        usleep(25000); /* as if the caller were descheduled */
    const int error = answer(npu, query, type, out);
    if (is_last && !error)
        fake.has_answered[sensor] = true;
    return error;
}

static int ask(struct npu *npu, enum query query, int type, void *out)
{
    static atomic_int callers;
    fake_require(callers++ == 0, "DCMI has one caller at a time");
    fake_require(syscall(SYS_gettid) != fake.program_thread, "DCMI stays off the program's thread");
    int error = !npu                            ? E_BAD_ID
                : query == CHIP || query == PCI ? give_identity(npu, query, out)
                                                : answer_and_count(npu, query, type, out);
    callers--;
    return error;
}

static struct npu *in_card(int card, int chip)
{
    for (struct npu *npu = npus; npu < npus + npu_count; npu++) {
        if (npu->card == card && npu->chip == chip && npu->model != M950)
            return npu;
    }
    return NULL;
}

static struct npu *by_id(int id)
{
    return id >= 0 && id < npu_count && npus[id].model == M950 ? &npus[id] : NULL;
}

int dcmi_init(void)
{
    return start(false);
}

int dcmiv2_init(void)
{
    return start(true);
}

int dcmi_get_card_list(int *count, int *ids, int capacity)
{
    if (capacity < card_count)
        return E_ARGUMENT;
    memcpy(ids, card_ids, (size_t)card_count * sizeof *ids);
    *count = card_count;
    return 0;
}

int dcmiv2_get_device_list(int *ids, int *count, int capacity)
{
    for (*count = 0; *count < npu_count && *count < capacity; ++*count)
        ids[*count] = *count;
    return 0;
}

int dcmi_get_device_num_in_card(int card, int *count)
{
    *count = in_card(card, 1) ? 2 : 1;
    if (fake_has("first-card-barred") && card == card_ids[0])
        return E_NOT_PERMITTED;
    return in_card(card, 0) ? 0 : E_BAD_ID;
}

int dcmi_get_device_logic_id(int *logic_id, int card, int chip)
{
    const struct npu *npu = in_card(card, chip);
    *logic_id = npu ? npu->logic_id : -1;
    return npu ? 0 : E_BAD_ID;
}

int dcmi_get_driver_version(char *text, unsigned size)
{
    snprintf(text, size, "25.0.fake");
    return 0;
}

int dcmi_mcu_get_power_info(int card, int *out)
{
    return ask(in_card(card, 0), CARD_POWER, 0, out);
}

int dcmi_get_device_info(int card, int chip, int command, unsigned part, void *out,
                         const unsigned *size)
{
    bool is_known = command == 16 && part == 5 && *size == 1024;
    return is_known ? ask(in_card(card, chip), PACKETS, 0, out) : E_ARGUMENT;
}

#define V1(name, query)                                 \
    int dcmi_get_##name(int card, int chip, void *out)  \
    {                                                   \
        return ask(in_card(card, chip), query, 0, out); \
    }
#define V2(name, query)                       \
    int dcmiv2_get_##name(int id, void *out)  \
    {                                         \
        return ask(by_id(id), query, 0, out); \
    }
#define BOTH(name, query) V1(name, query) V2(name, query)
#define TYPED(name, query)                                       \
    int dcmi_get_##name(int card, int chip, int type, void *out) \
    {                                                            \
        return ask(in_card(card, chip), query, type, out);       \
    }                                                            \
    int dcmiv2_get_##name(int id, int type, void *out)           \
    {                                                            \
        return ask(by_id(id), query, type, out);                 \
    }

BOTH(device_chip_info, CHIP)
BOTH(device_power_info, POWER)
BOTH(device_temperature, TEMPERATURE)
BOTH(device_hbm_info, HBM)
V1(device_pcie_info_v2, PCI)
V2(device_pcie_info, PCI)
V1(device_memory_info_v3, DDR)
V1(hccs_link_bandwidth_info, RATES)
TYPED(device_utilization_rate, LOAD)
TYPED(device_frequency, CLOCK)
