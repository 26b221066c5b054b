#include "discovery.h"

#include "pmtap_plugin.h"
#include "proc.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY "libhwloc.so.15"
#define SYNTHETIC "HWLOC_SYNTHETIC"
#define XML_FILE "HWLOC_XMLFILE"
#define FILE_ROOT "HWLOC_FSROOT"

/* HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED and _DONT_CHANGE_BINDING, which older headers lack.
 * Without the second, the x86 discovery moves its thread from CPU to CPU; hwloc before 2.5 refuses
 * it, and so is not used. */
enum { WHOLE_MACHINE = 1 << 0, KEEP_BINDING = 1 << 6 };

bool is_accelerator(unsigned class, unsigned vendor)
{
    enum { VGA = 0x0300, RENDERER = 0x0302, OTHER_DISPLAY = 0x0380, COPROCESSOR = 0x0b40 };
    enum { ACCELERATORS = 0x12, AMD = 0x1002, NVIDIA = 0x10de, INTEL = 0x8086 };
    /* Nearly every server has a VGA device in its management controller. */
    if (class == VGA)
        return vendor == AMD || vendor == NVIDIA || vendor == INTEL;
    return class == RENDERER || class == OTHER_DISPLAY || class == COPROCESSOR ||
           class >> 8 == ACCELERATORS;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

struct bus {
    char path[PATH_MAX];
    bool has_accelerator;
};

static void look_at_device(void *context, const char *name)
{
    struct bus *bus = context;
    const unsigned class = strtoul(proc_read("%s/%s/class", bus->path, name).text, NULL, 16) >> 8;
    const unsigned vendor = strtoul(proc_read("%s/%s/vendor", bus->path, name).text, NULL, 16);
    bus->has_accelerator |= is_accelerator(class, vendor);
}

/* The kernel has these files at hand, whereas hwloc reads every device's configuration space. */
static bool bus_has_accelerator(void)
{
    struct bus bus = {0};
    const char *root = variable(FILE_ROOT);
    snprintf(bus.path, sizeof bus.path, "%s/sys/bus/pci/devices", root ? root : "");
    proc_list(bus.path, look_at_device, &bus);
    return bus.has_accelerator;
}

/* Never unloaded, since the application may use the library too. */
static bool load_library(struct discovery *hwloc)
{
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool has_all = library;
#define RESOLVE(name) \
    has_all = has_all && (hwloc->name = (__typeof__(hwloc->name))dlsym(library, "hwloc_" #name));
    HWLOC_FUNCTIONS(RESOLVE)
#undef RESOLVE
    if (!has_all)
        dlerror(); /* Otherwise the application's next call might see our error. */
    return has_all;
}

/* Left to itself, hwloc takes the real machine in place of a description that it cannot read. */
static bool choose_source(struct discovery *hwloc)
{
    if (variable(SYNTHETIC)) {
        hwloc->source = SYNTHETIC;
        return hwloc->topology_set_synthetic(hwloc->topology, variable(SYNTHETIC)) == 0;
    }
    if (variable(XML_FILE)) {
        hwloc->source = XML_FILE;
        return hwloc->topology_set_xml(hwloc->topology, variable(XML_FILE)) == 0;
    }
    hwloc->source = variable(FILE_ROOT) ? FILE_ROOT : NULL;
    return true;
}

/* Operating system devices stay filtered out: to find them hwloc would start CUDA and OpenCL. */
static bool load_machine(struct discovery *hwloc, bool wants_accelerators)
{
    if (!choose_source(hwloc))
        return false;
    if (wants_accelerators && (variable(XML_FILE) || bus_has_accelerator()))
        hwloc->topology_set_type_filter(hwloc->topology, HWLOC_OBJ_PCI_DEVICE,
                                        HWLOC_TYPE_FILTER_KEEP_ALL);
    return hwloc->topology_set_flags(hwloc->topology, WHOLE_MACHINE | KEEP_BINDING) == 0 &&
           hwloc->topology_load(hwloc->topology) == 0;
}

bool discovery_open(struct discovery *hwloc, bool wants_accelerators, struct problem *problem)
{
    *hwloc = (struct discovery){0};
    if (!load_library(hwloc))
        return problem_set(problem, PMTAP_E_ABSENT, "install hwloc", "cannot load " LIBRARY);
    if (hwloc->topology_init(&hwloc->topology) == 0) {
        if (load_machine(hwloc, wants_accelerators))
            return true;
        discovery_close(hwloc);
    }
    if (hwloc->source)
        return problem_set(problem, PMTAP_E_FAILED, "correct the variable, or unset it",
                           "hwloc cannot load %s='%.400s'", hwloc->source, variable(hwloc->source));
    return problem_set(problem, PMTAP_E_FAILED, "see what lstopo says; hwloc must be 2.5 or later",
                       "hwloc cannot discover this machine");
}

void discovery_close(struct discovery *hwloc)
{
    hwloc->topology_destroy(hwloc->topology);
}

hwloc_obj_t discovery_first(const struct discovery *hwloc, hwloc_obj_type_t type)
{
    return hwloc->get_obj_by_depth(hwloc->topology, hwloc->get_type_depth(hwloc->topology, type),
                                   0);
}
