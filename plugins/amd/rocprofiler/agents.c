#include "agents.h"

#include "../devices.h"
#include "library.h"

#include <string.h>

struct agents agents;

/* Such that a channel moves 32 bytes in each cycle of the memory's clock. */
static uint32_t count_channels(const char *chip, uint32_t width_bits)
{
    return strcmp(chip, "gfx90a") == 0   ? width_bits / 128
           : strcmp(chip, "gfx942") == 0 ? width_bits / 64
                                         : 0;
}

static void add(const struct sdk_agent *found)
{
    struct agent *agent = &agents.items[agents.count++];
    agent->id = found->id;
    agent->node = found->node;
    agent->chip = found->chip ? found->chip : "an unknown chip";
    agent->model = found->product && *found->product ? found->product : agent->chip;
    agent->constants[CUS] = found->cu_count;
    agent->constants[XCDS] = found->xcd_count;
    agent->constants[WAVES_PER_CU] = found->max_waves_per_cu;
    agent->constants[SHADER_MHZ] = found->max_mhz;
    if (found->bank_count && found->banks) {
        agent->constants[MEMORY_MHZ] = found->banks->max_mhz;
        agent->constants[HBM_CHANNELS] = count_channels(agent->chip, found->banks->width_bits);
    }
}

static int take_agents(uint32_t version, const void **all, size_t count, void *unused)
{
    (void)version, (void)unused;
    for (size_t i = 0; i < count && agents.count < AGENT_LIMIT; i++) {
        const struct sdk_agent *found = all[i];
        if (found->type == SDK_AGENT_GPU && found->visibility & SDK_VISIBLE_TO_HSA)
            add(found);
    }
    return SDK_SUCCESS;
}

bool agents_learn(struct problem *problem)
{
    if (!agents.count && !SDK_CALL(problem, query_available_agents, SDK_INFO_VERSION_0, take_agents,
                                   sizeof(struct sdk_agent), NULL))
        return false;
    return agents.count ||
           problem_set(problem, PMTAP_E_ABSENT, "check ROCR_VISIBLE_DEVICES and access to /dev/dri",
                       "rocprofiler-sdk sees no GPU");
}

struct agent *agents_find(uint64_t id)
{
    for (unsigned i = 0; i < agents.count; i++) {
        if (agents.items[i].id == id)
            return &agents.items[i];
    }
    return NULL;
}

pmtap_id agent_device(struct agent *agent, const pmtap_host *host)
{
    if (!agent->device)
        agent->device = devices_adopt(host, agent->node, agent->model);
    return agent->device;
}
