/* Counters, and the limits of their blocks. A kernel of amount N adds N * weight to a counter,
 * spread over two instances. A record names its counter by another id than the list does. */
#include "inside.h"

enum { CONFIG_LIMIT = 64, INSTANCES = 2, ALIAS = 0x4000, RECORD_SHIFT = 40 };

static struct counter {
    const char *name, *block;
    double weight;
    const char *chip, *expression;
    const char *parts[5]; /* of a derived one */
} counters[96] = {
#define BASIC(name, block, weight, chip) \
    {                                    \
        name, block, weight, chip, "",   \
        {                                \
            name                         \
        }                                \
    }
#define SUMMED(name, weight, chip)                             \
    BASIC(name, "TCC", weight, chip),                          \
    {                                                          \
        name "_sum", "", weight, chip, "reduce(" name ",sum)", \
        {                                                      \
            name                                               \
        }                                                      \
    }
#define ARITHMETIC(bits, weight)                                     \
    BASIC("SQ_INSTS_VALU_ADD_F" bits, "SQ", 1 * (weight), ""),       \
        BASIC("SQ_INSTS_VALU_MUL_F" bits, "SQ", 2 * (weight), ""),   \
        BASIC("SQ_INSTS_VALU_TRANS_F" bits, "SQ", 3 * (weight), ""), \
        BASIC("SQ_INSTS_VALU_FMA_F" bits, "SQ", 5 * (weight), ""),   \
        BASIC("SQ_INSTS_VALU_MFMA_MOPS_F" bits, "SQ", 7 * (weight), "")
    BASIC("GRBM_GUI_ACTIVE", "GRBM", 8, ""),
    BASIC("GRBM_COUNT", "GRBM", 9, ""),
    BASIC("GRBM_SPI_BUSY", "GRBM", 1, ""),
    BASIC("SQ_WAVES", "SQ", 1, ""),
    BASIC("SQ_LEVEL_WAVES", "SQ", 0, ""),
    BASIC("SQ_ACTIVE_INST_VALU", "SQ", 152, ""),
    BASIC("SQ_VALU_MFMA_BUSY_CYCLES", "SQ", 304, ""),
    ARITHMETIC("64", 1),
    ARITHMETIC("32", 10),
    ARITHMETIC("16", 100),
    BASIC("SQ_INSTS_VALU_MFMA_MOPS_BF16", "SQ", 11, ""),
    BASIC("SQ_INSTS_VALU_MFMA_MOPS_F8", "SQ", 13, "gfx942"),
    SUMMED("TCC_HIT", 3, ""),
    SUMMED("TCC_MISS", 1, ""),
    SUMMED("TCC_EA_RDREQ", 10, "gfx90a"),
    SUMMED("TCC_EA_RDREQ_32B", 2, "gfx90a"),
    SUMMED("TCC_EA_WRREQ", 5, "gfx90a"),
    SUMMED("TCC_EA_WRREQ_64B", 4, "gfx90a"),
    SUMMED("TCC_EA0_RDREQ", 10, "gfx942"),
    SUMMED("TCC_EA0_RDREQ_32B", 2, "gfx942"),
    SUMMED("TCC_BUBBLE", 3, "gfx942"),
    SUMMED("TCC_EA0_WRREQ", 5, "gfx942"),
    SUMMED("TCC_EA0_WRREQ_64B", 4, "gfx942"),
    {"L2CacheHit",
     "",
     1,
     "",
     "100*TCC_HIT_sum/(TCC_HIT_sum+TCC_MISS_sum)",
     {"TCC_HIT", "TCC_MISS"}},
    {"HIT_KB", "", 1, "", "(TCC_HIT_sum*64)/1024", {"TCC_HIT"}},
    {"TOO_WIDE",
     "",
     1,
     "",
     "GRBM_GUI_ACTIVE+GRBM_COUNT+GRBM_SPI_BUSY",
     {"GRBM_GUI_ACTIVE", "GRBM_COUNT", "GRBM_SPI_BUSY"}},
};

static struct config {
    uint64_t agent, ids[64];
    size_t count;
} configs[CONFIG_LIMIT];

static _Atomic uint64_t config_count, unsampled[CHIP_LIMIT];
static atomic_uint sample_count;
static pthread_mutex_t defining = PTHREAD_MUTEX_INITIALIZER;

static size_t find(const char *name)
{
    size_t i = 0;
    while (counters[i].name && strcmp(counters[i].name, name) != 0)
        i++;
    return i;
}

int rocprofiler_iterate_agent_supported_counters(uint64_t agent,
                                                 int (*take)(uint64_t, uint64_t *, size_t, void *),
                                                 void *data)
{
    MAY_FAIL();
    uint64_t ids[sizeof counters / sizeof *counters];
    size_t count = 0;
    pthread_mutex_lock(&defining);
    for (size_t i = 0; counters[i].name; i++) {
        if (!*counters[i].chip || strcmp(counters[i].chip, chip_of(agent)) == 0)
            ids[count++] = i;
    }
    pthread_mutex_unlock(&defining);
    return take(agent, ids, count, data);
}

int rocprofiler_query_counter_info(uint64_t id, int version, void *info)
{
    const struct counter *counter = &counters[id % ALIAS];
    MUST(version == 1 && counter->name);
    PUT(uint64_t, info, 0, id);
    PUT(const char *, info, 8, counter->name);
    PUT(const char *, info, 16, "what it counts");
    PUT(const char *, info, 24, counter->block);
    PUT(const char *, info, 32, counter->expression);
    PUT(uint64_t, info, 40, *counter->expression ? 2 : 0);
    return 0;
}

int rocprofiler_query_record_counter_id(uint64_t record, uint64_t *id)
{
    *id = (record >> RECORD_SHIFT) + ALIAS;
    return 0;
}

/* A name can be defined once for each chip. */
int rocprofiler_create_counter(const char *name, size_t name_length, const char *expression,
                               size_t expression_length, const char *description,
                               size_t description_length, uint64_t agent, uint64_t *id)
{
    static const char waves[] = "SQ_LEVEL_WAVES_ACCUM",
                      sum[] = "accumulate(SQ_LEVEL_WAVES, HIGH_RES)";
    MAY_FAIL();
    MUST(has_runtime && strlen(description) == description_length);
    MUST(name_length == strlen(waves) && memcmp(name, waves, name_length) == 0);
    MUST(expression_length == strlen(sum) && memcmp(expression, sum, expression_length) == 0);
    pthread_mutex_lock(&defining);
    for (*id = 0; counters[*id].name; ++*id)
        MUST(counters[*id].name != waves || strcmp(counters[*id].chip, chip_of(agent)) != 0);
    counters[*id] =
        (struct counter){waves, "", 2432, chip_of(agent), sum, {"SQ_LEVEL_WAVES", "SQ_WAVES"}};
    pthread_mutex_unlock(&defining);
    return 0;
}

int rocprofiler_create_counter_config(uint64_t agent, const uint64_t *ids, size_t count,
                                      uint64_t *config)
{
    bool is_used[sizeof counters / sizeof *counters] = {0};
    unsigned sq = 0, tcc = 0, grbm = 0;
    MAY_FAIL();
    MUST(count && count <= 64 && !*config);
    for (size_t i = 0; i < count; i++) {
        const struct counter *counter = &counters[ids[i]];
        MUST(!*counter->chip || strcmp(counter->chip, chip_of(agent)) == 0);
        for (const char *const *part = counter->parts; *part; part++) {
            size_t basic = find(*part);
            const char *block = counters[basic].block;
            *(block[0] == 'S' ? &sq : block[0] == 'T' ? &tcc : &grbm) += !is_used[basic];
            is_used[basic] = true;
        }
    }
    if (sq > 8 || tcc > 4 || grbm > 2)
        return OVER_HW_LIMIT;
    MUST((*config = ++config_count) < CONFIG_LIMIT);
    configs[*config] = (struct config){agent, .count = count};
    memcpy(configs[*config].ids, ids, count * sizeof *ids);
    return 0;
}

/* In another order than they were asked for. */
size_t write_counts(uint64_t config, uint64_t agent, uint64_t amount, void *records)
{
    size_t count = 0;
    MUST(configs[config].agent == agent);
    for (size_t i = configs[config].count; i--;) {
        uint64_t id = configs[config].ids[i];
        uint64_t instances = *counters[id].block ? INSTANCES : 1;
        for (uint64_t instance = 0; instance < instances; instance++, count++) {
            PUT(uint64_t, records, 40 * count, id << RECORD_SHIFT | instance);
            PUT(double, records, 40 * count + 8,
                counters[id].weight * (double)amount / (double)instances);
        }
    }
    return count;
}

int rocprofiler_configure_callback_dispatch_counting_service(
    uint64_t context, void (*on_dispatch)(struct counted_dispatch, uint64_t *, uint64_t *, void *),
    void *dispatch_data,
    void (*on_counts)(struct counted_dispatch, void *, size_t, uint64_t, void *), void *counts_data)
{
    MAY_FAIL();
    MUST(is_configuring && !dispatch_data && !counts_data);
    if (contexts[context].on_start)
        return BOTH_COUNTINGS;
    contexts[context].on_dispatch = on_dispatch;
    contexts[context].on_counts = on_counts;
    return 0;
}

int rocprofiler_configure_device_counting_service(
    uint64_t context, uint64_t buffer, uint64_t agent,
    void (*on_start)(uint64_t, uint64_t, int (*)(uint64_t, uint64_t), void *), void *data)
{
    MAY_FAIL();
    MUST(is_configuring && !buffer && chip_of(agent));
    if (contexts[context].on_dispatch)
        return BOTH_COUNTINGS;
    contexts[context].on_start = on_start;
    contexts[context].start_data = data;
    contexts[context].agent = agent;
    return 0;
}

static int set_config(uint64_t context, uint64_t config)
{
    contexts[context].config = config;
    return 0;
}

int start_device_counting(uint64_t context)
{
    struct context *own = &contexts[context];
    if (!has_runtime)
        return NO_HSA;
    own->on_start(context, own->agent, set_config, own->start_data);
    return 0;
}

void add_to_device(unsigned device, uint64_t amount)
{
    unsampled[device] += amount;
}

/* A second sample without a new start aborts: nothing says whether it would include the first. */
int rocprofiler_sample_device_counting_service(uint64_t context, uint64_t user_data, int flags,
                                               void *records, size_t *count)
{
    struct context *own = &contexts[context];
    sample_count++;
    MAY_FAIL();
    MUST(own->is_active && own->config && !user_data && !flags && !is_torn_down);
    if (*count < MOST_RECORDS)
        return NO_ROOM;
    uint64_t amount = atomic_exchange(&unsampled[own->agent - FIRST_GPU_AGENT], 0);
    *count = write_counts(own->config, own->agent, amount, records);
    own->config = 0;
    return 0;
}

unsigned count_samples(void)
{
    return sample_count;
}
