/* The topology from hwloc, which is loaded at run time so that the command needs no library. */
#include "ceilings/topology.h"

#ifdef PMTAP_HAVE_HWLOC

#include "reader/memory.h"
#include "reader/text.h"

#include <dlfcn.h>
#include <hwloc.h>

#define SYNTHETIC "HWLOC_SYNTHETIC"
#define XML_FILE "HWLOC_XMLFILE"
#define FILE_ROOT "HWLOC_FSROOT"

/* hwloc's inline helpers would link to the library, so only these are used. */
#define FUNCTIONS(X)          \
    X(topology_init)          \
    X(topology_set_synthetic) \
    X(topology_set_xml)       \
    X(topology_load)          \
    X(topology_destroy)       \
    X(get_type_depth)         \
    X(get_obj_by_depth)       \
    X(bitmap_first)

struct hwloc {
#define MEMBER(name) __typeof__(hwloc_##name) *(name);
    FUNCTIONS(MEMBER)
#undef MEMBER
    hwloc_topology_t machine;
};

static bool load_library(struct hwloc *hwloc)
{
    void *library = dlopen("libhwloc.so.15", RTLD_NOW | RTLD_LOCAL);
    bool has_all = library;
#define RESOLVE(name) \
    has_all = has_all && (hwloc->name = (__typeof__(hwloc->name))dlsym(library, "hwloc_" #name));
    FUNCTIONS(RESOLVE)
#undef RESOLVE
    return has_all;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Left to itself, hwloc takes the real machine in place of a description that it cannot read. */
static bool choose_source(const struct hwloc *hwloc, const char **described)
{
    if (variable(SYNTHETIC)) {
        *described = SYNTHETIC;
        return hwloc->topology_set_synthetic(hwloc->machine, variable(SYNTHETIC)) == 0;
    }
    if (variable(XML_FILE)) {
        *described = XML_FILE;
        return hwloc->topology_set_xml(hwloc->machine, variable(XML_FILE)) == 0;
    }
    *described = variable(FILE_ROOT) ? FILE_ROOT : NULL;
    return true;
}

static unsigned first_of(const struct hwloc *hwloc, hwloc_const_bitmap_t set)
{
    return (unsigned)hwloc->bitmap_first(set) % CPU_MASK_BITS;
}

static void add_core(struct topology *topology, const struct hwloc *hwloc, hwloc_obj_t thread)
{
    struct core *core = APPEND(topology->cores, topology->core_count);
    core->cpu = thread->os_index;
    core->domains[DOMAIN_NODE] = first_of(hwloc, thread->nodeset);
    for (hwloc_obj_t above = thread; above; above = above->parent) {
        if (above->type == HWLOC_OBJ_PACKAGE)
            core->domains[DOMAIN_PACKAGE] = first_of(hwloc, above->cpuset);
        if (above->type >= HWLOC_OBJ_L1CACHE && above->type <= HWLOC_OBJ_L3CACHE) {
            core->domains[above->type - HWLOC_OBJ_L1CACHE] = first_of(hwloc, above->cpuset);
            core->cache_bytes[above->type - HWLOC_OBJ_L1CACHE] = above->attr->cache.size;
        }
        for (unsigned i = 0; i < above->infos_count && !topology->model; i++)
            if (strcmp(above->infos[i].name, "CPUModel") == 0)
                topology->model = text_printable(text_of(above->infos[i].value));
    }
}

static hwloc_obj_t core_of(hwloc_obj_t thread)
{
    for (hwloc_obj_t above = thread; above; above = above->parent)
        if (above->type == HWLOC_OBJ_CORE)
            return above;
    return thread;
}

static void add_cores(struct topology *topology, const struct hwloc *hwloc,
                      const struct cpu_mask *allowed)
{
    const int depth = hwloc->get_type_depth(hwloc->machine, HWLOC_OBJ_PU);
    hwloc_obj_t thread = hwloc->get_obj_by_depth(hwloc->machine, depth, 0), last_core = NULL;
    for (; thread; thread = thread->next_cousin) {
        if (cpu_mask_has(allowed, thread->os_index) && core_of(thread) != last_core) {
            last_core = core_of(thread);
            add_core(topology, hwloc, thread);
        }
    }
}

char *topology_from_hwloc(struct topology *topology, const struct cpu_mask *allowed)
{
    struct hwloc hwloc;
    if (!load_library(&hwloc) || hwloc.topology_init(&hwloc.machine) != 0)
        return NULL;
    const bool is_loaded =
        choose_source(&hwloc, &topology->described) && hwloc.topology_load(hwloc.machine) == 0;
    if (is_loaded)
        add_cores(topology, &hwloc, allowed);
    hwloc.topology_destroy(hwloc.machine);
    if (topology->core_count || !topology->described)
        return NULL;
    return string_format("%s %s='%s'; correct the variable, or unset it",
                         is_loaded ? "no CPU that this process may use is in" : "hwloc cannot load",
                         topology->described, variable(topology->described));
}

#else

char *topology_from_hwloc(struct topology *topology, const struct cpu_mask *allowed)
{
    (void)topology, (void)allowed;
    return NULL;
}

#endif
