#include "machine.h"

#include "cpu_mask.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define EACH_OBJECT(object, hwloc, type)                               \
    for (hwloc_obj_t(object) = discovery_first(hwloc, type); (object); \
         (object) = (object)->next_cousin)

/* Adds to a list with spaces between its items. Returns false if the item does not fit. */
static __attribute__((format(printf, 3, 4))) bool add_item(char *list, size_t size,
                                                           const char *format, ...)
{
    size_t length = strlen(list);
    if (length && length + 1 < size)
        list[length++] = ' ';
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(list + length, size - length, format, arguments);
    va_end(arguments);
    return length < size;
}

static struct cpu_mask mask_of(const struct discovery *hwloc, hwloc_const_bitmap_t bitmap)
{
    struct cpu_mask mask = {0};
    for (int bit = -1; (bit = hwloc->bitmap_next(bitmap, bit)) >= 0 && bit < CPU_MASK_BITS;)
        cpu_mask_add(&mask, (unsigned)bit);
    return mask;
}

/* Objects whose CPUs are those of the one before, moved by a constant step, make one item. */
static bool list_level(const struct discovery *hwloc, hwloc_obj_t object, char *list)
{
    bool fits = true;
    while (object && fits) {
        const struct cpu_mask first = mask_of(hwloc, object->cpuset);
        unsigned count = 1, step = 0;
        for (; (object = object->next_cousin); count++) {
            const struct cpu_mask next = mask_of(hwloc, object->cpuset);
            if (count == 1)
                step = cpu_mask_next(&next, 0) - cpu_mask_next(&first, 0);
            const struct cpu_mask expected = cpu_mask_shifted(&first, count * step);
            if (step >= CPU_MASK_BITS || !cpu_mask_equal(&next, &expected))
                break;
        }
        fits = count == 1 ? add_item(list, MACHINE_LIST_SIZE, "%s", cpu_mask_text(&first).text)
                          : add_item(list, MACHINE_LIST_SIZE, "%s*%u+%u",
                                     cpu_mask_text(&first).text, count, step);
    }
    return fits;
}

static bool list_numa_nodes(const struct discovery *hwloc, struct machine *machine)
{
    bool fits = true;
    EACH_OBJECT (node, hwloc, HWLOC_OBJ_NUMANODE) {
        const struct cpu_mask cpus = mask_of(hwloc, node->cpuset);
        fits = fits && add_item(machine->numa, sizeof machine->numa, "%u=%s", node->os_index,
                                cpu_mask_text(&cpus).text);
    }
    return fits;
}

static unsigned count_of(const struct discovery *hwloc, hwloc_obj_type_t type)
{
    unsigned count = 0;
    EACH_OBJECT (object, hwloc, type)
        count++;
    return count;
}

static void list_caches(const struct discovery *hwloc, struct machine *machine)
{
    for (hwloc_obj_type_t type = HWLOC_OBJ_L1CACHE; type <= HWLOC_OBJ_L5CACHE; type++) {
        uint64_t bytes = 0;
        EACH_OBJECT (cache, hwloc, type)
            bytes += cache->attr->cache.size;
        if (bytes)
            add_item(machine->caches, sizeof machine->caches, "%d:%u:%" PRIu64,
                     (int)(type - HWLOC_OBJ_L1CACHE) + 1, count_of(hwloc, type), bytes);
    }
}

static void find_model(hwloc_obj_t object, struct machine *machine)
{
    for (; object && !machine->model[0]; object = object->parent)
        for (unsigned i = 0; i < object->infos_count; i++)
            if (strcmp(object->infos[i].name, "CPUModel") == 0)
                snprintf(machine->model, sizeof machine->model, "%s", object->infos[i].value);
}

static void locate(const struct discovery *hwloc, hwloc_obj_t device, struct accelerator *found)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    snprintf(found->pci, sizeof found->pci, "%04x:%02x:%02x.%x", (unsigned)pci->domain, pci->bus,
             pci->dev, pci->func);
    snprintf(found->id, sizeof found->id, "%04x:%04x", pci->vendor_id, pci->device_id);

    hwloc_obj_t nearest = device;
    while (!nearest->cpuset)
        nearest = nearest->parent;
    const struct cpu_mask cpus = mask_of(hwloc, nearest->cpuset);
    const struct cpu_mask nodes = mask_of(hwloc, nearest->nodeset);
    if (!add_item(found->numa, sizeof found->numa, "%s", cpu_mask_text(&nodes).text))
        found->numa[0] = '\0';
    EACH_OBJECT (package, hwloc, HWLOC_OBJ_PACKAGE) {
        const struct cpu_mask own = mask_of(hwloc, package->cpuset);
        if (cpu_mask_meets(&cpus, &own) && cpu_mask_within(&cpus, &own))
            snprintf(found->package, sizeof found->package, "%u", package->logical_index);
    }
}

static bool describe(const struct discovery *hwloc, struct machine *machine)
{
    hwloc_obj_t root = discovery_first(hwloc, HWLOC_OBJ_MACHINE);
    hwloc_obj_t cpu = discovery_first(hwloc, HWLOC_OBJ_PU);
    const hwloc_obj_type_t core =
        discovery_first(hwloc, HWLOC_OBJ_CORE) ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    machine->source = hwloc->source;
    find_model(cpu, machine);
    if (root->total_memory)
        snprintf(machine->memory, sizeof machine->memory, "%" PRIu64, (uint64_t)root->total_memory);
    list_caches(hwloc, machine);
    snprintf(machine->summary, sizeof machine->summary,
             "packages %u, NUMA nodes %u, cores %u, CPUs %u", count_of(hwloc, HWLOC_OBJ_PACKAGE),
             count_of(hwloc, HWLOC_OBJ_NUMANODE), count_of(hwloc, core),
             count_of(hwloc, HWLOC_OBJ_PU));
    EACH_OBJECT (device, hwloc, HWLOC_OBJ_PCI_DEVICE) {
        const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
        if (is_accelerator(pci->class_id, pci->vendor_id) &&
            machine->accelerator_count < ACCELERATOR_LIMIT)
            locate(hwloc, device, &machine->accelerators[machine->accelerator_count++]);
    }
    return hwloc->bitmap_next(root->cpuset, CPU_MASK_BITS - 1) < 0 &&
           list_level(hwloc, discovery_first(hwloc, HWLOC_OBJ_PACKAGE), machine->packages) &&
           list_level(hwloc, discovery_first(hwloc, core), machine->cores) &&
           list_numa_nodes(hwloc, machine);
}

bool machine_find(struct machine *machine, bool wants_accelerators, struct problem *problem)
{
    struct discovery hwloc;
    if (!discovery_open(&hwloc, wants_accelerators, problem))
        return false;
    memset(machine, 0, sizeof *machine);
    const bool fits = describe(&hwloc, machine);
    discovery_close(&hwloc);
    return fits || problem_set(problem, PMTAP_E_UNSUPPORTED, NULL,
                               "this machine has over 2048 CPUs, or numbers them irregularly");
}

/* The machine comes last, so that a recording that has it has all its accelerators. */
bool machine_define(const struct machine *machine, const pmtap_host *host)
{
    for (unsigned i = 0; i < machine->accelerator_count; i++) {
        const struct accelerator *each = &machine->accelerators[i];
        const pmtap_attribute facts[] = {
            {"id", each->id}, {"package", each->package}, {"numa", each->numa}, {0}};
        if (!host->define(host, "accelerator", each->pci, 0, facts))
            return false;
    }
    const pmtap_attribute facts[] = {
        {"source", machine->source ? machine->source : ""},
        {"model", machine->model},
        {"memory", machine->memory},
        {"caches", machine->caches},
        {"packages", machine->packages},
        {"numa", machine->numa},
        {"cores", machine->cores},
        {0},
    };
    return host->define(host, "machine", "machine", 0, facts) != 0;
}
