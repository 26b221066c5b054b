/* The topology without hwloc, and the choice between the two. */
#include "ceilings/topology.h"

#include "ceilings/host.h"
#include "reader/memory.h"

#include <stdlib.h>
#include <string.h>

#define CPU_DIRECTORY "%s/sys/devices/system/cpu/cpu%u/"

/* Of a list such as "4-7,68-71". */
static unsigned first_cpu(struct host_text list, unsigned fallback)
{
    return *list.text ? (unsigned)(strtoul(list.text, NULL, 10) % CPU_MASK_BITS) : fallback;
}

static void read_caches(struct core *core, const char *root)
{
    for (unsigned index = 0;; index++) {
#define READ(name) host_read(CPU_DIRECTORY "cache/index%u/" name, root, core->cpu, index)
        const unsigned long level = strtoul(READ("level").text, NULL, 10);
        if (!level)
            return;
        if (level > CORE_CACHES || strcmp(READ("type").text, "Instruction") == 0)
            continue;
        core->cache_bytes[level - 1] = strtoull(READ("size").text, NULL, 10) * 1024;
        core->domains[level - 1] = first_cpu(READ("shared_cpu_list"), core->cpu);
#undef READ
    }
}

void topology_from_sysfs(struct topology *topology, const struct cpu_mask *allowed,
                         const char *root)
{
    struct cpu_mask seen = {0};
    EACH_CPU (cpu, allowed) {
        const unsigned first_thread =
            first_cpu(host_read(CPU_DIRECTORY "topology/thread_siblings_list", root, cpu), cpu);
        if (cpu_mask_has(&seen, first_thread))
            continue;
        cpu_mask_add(&seen, first_thread);
        struct core *core = APPEND(topology->cores, topology->core_count);
        core->cpu = cpu;
        core->domains[DOMAIN_PACKAGE] =
            first_cpu(host_read(CPU_DIRECTORY "topology/core_siblings_list", root, cpu), 0);
        read_caches(core, root);
    }
}

char *topology_read(struct topology *topology, const struct cpu_mask *allowed)
{
    *topology = (struct topology){0};
    char *error = topology_from_hwloc(topology, allowed);
    if (!error && !topology->core_count)
        topology_from_sysfs(topology, allowed, "");
    if (!topology->model && !topology->described)
        topology->model = host_cpu_model();
    return error;
}

void topology_free(struct topology *topology)
{
    free(topology->cores);
    free(topology->model);
    *topology = (struct topology){0};
}
