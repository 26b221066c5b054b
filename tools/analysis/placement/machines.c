#include "analysis/placement/machines.h"

#include "reader/memory.h"

#include <ctype.h>
#include <stdlib.h>

enum { ACCELERATOR_LIMIT = 256, MEMORY_TOLERANCE = 50 };

bool is_topology_object(const struct profile_object *object, const char *type)
{
    return text_is(object->type, type) && text_is(object->backend, "topology");
}

uint64_t number_in(struct text text, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char *digit = memchr(digits, tolower((unsigned char)text.bytes[i]), base);
        if (!digit || __builtin_mul_overflow(number, base, &number) ||
            __builtin_add_overflow(number, digit - digits, &number))
            return UINT64_MAX;
    }
    return text.length ? number : UINT64_MAX;
}

/* UINT64_MAX if it is not DOMAIN:BUS:DEVICE.FUNCTION. */
static uint64_t pci_address(struct text text)
{
    const uint64_t domain = number_in(text_split(&text, ':'), 16);
    const uint64_t bus = number_in(text_split(&text, ':'), 16);
    const uint64_t device = number_in(text_split(&text, '.'), 16), function = number_in(text, 16);
    if (domain > UINT32_MAX || (bus | device | function) > UINT8_MAX)
        return UINT64_MAX;
    return domain << 24 | bus << 16 | device << 8 | function;
}

const struct accelerator *machine_accelerator(const struct machine *machine, struct text pci)
{
    const uint64_t address = pci_address(pci);
    for (size_t i = 0; i < machine->accelerator_count; i++)
        if (machine->accelerators[i].address == address)
            return &machine->accelerators[i];
    return NULL;
}

struct cpu_mask parts_under(const struct parts *parts, const struct cpu_mask *cpus)
{
    struct cpu_mask numbers = {0};
    for (size_t i = 0; i < parts->count; i++)
        if (cpu_mask_meets(&parts->items[i].cpus, cpus))
            cpu_mask_add(&numbers, parts->items[i].number);
    return numbers;
}

struct cpu_mask cores_under(const struct machine *machine, const struct cpu_mask *cpus)
{
    struct cpu_mask numbers = {0};
    EACH_CPU (cpu, cpus)
        if (cpu_mask_has(&machine->cpus, cpu))
            cpu_mask_add(&numbers, machine->core_of[cpu]);
    return numbers;
}

/* Items are CPUS, or CPUS*COUNT+STEP. */
static bool read_level(struct parts *parts, struct text list)
{
    while (list.length) {
        struct text item = text_split(&list, ' ');
        const struct text cpus = text_split(&item, '*');
        const uint64_t count = item.length ? number_in(text_split(&item, '+'), 10) : 1;
        const uint64_t step = count > 1 ? number_in(item, 10) : 0;
        struct cpu_mask first;
        if (!cpu_mask_parse(&first, cpus.bytes, cpus.length) || step >= CPU_MASK_BITS ||
            count > CPU_MASK_BITS - parts->count)
            return false;
        for (uint64_t i = 0; i < count; i++) {
            const struct part part = {(uint32_t)parts->count,
                                      cpu_mask_shifted(&first, (unsigned)(i * step))};
            *APPEND(parts->items, parts->count) = part;
        }
    }
    return true;
}

/* A node of memory alone may have no CPUs. */
static void read_numa_nodes(struct parts *nodes, struct text list)
{
    while (list.length && nodes->count < CPU_MASK_BITS) {
        struct text item = text_split(&list, ' ');
        const uint64_t number = number_in(text_split(&item, '='), 10);
        if (number >= CPU_MASK_BITS)
            continue;
        struct part *node = APPEND(nodes->items, nodes->count);
        node->number = (uint32_t)number;
        cpu_mask_parse(&node->cpus, item.bytes, item.length);
    }
}

static void read_caches(struct machine *machine, struct text list)
{
    while (list.length) {
        struct text item = text_split(&list, ' ');
        const uint64_t level = number_in(text_split(&item, ':'), 10);
        const uint64_t count = number_in(text_split(&item, ':'), 10), bytes = number_in(item, 10);
        if (level - 1 < CACHE_LEVELS && count - 1 < CPU_MASK_BITS && bytes != UINT64_MAX)
            machine->caches[level - 1] = (struct cache_level){count, bytes};
    }
}

static struct text kept(struct machines *machines, struct text text)
{
    return text.length ? names_text(&machines->texts, names_add(&machines->texts, text))
                       : text_of("");
}

static int by_address(const void *a, const void *b)
{
    return ORDER(((const struct accelerator *)a)->address,
                 ((const struct accelerator *)b)->address);
}

static void read_accelerators(struct machines *machines, struct machine *machine,
                              const struct profile *profile)
{
    for (size_t i = 0; i < profile->object_count; i++) {
        const struct profile_object *object = &profile->objects[i];
        if (!is_topology_object(object, "accelerator") || pci_address(object->name) == UINT64_MAX ||
            machine->accelerator_count == ACCELERATOR_LIMIT)
            continue;
        const uint64_t package = number_in(profile_attribute(object->attributes, "package"), 10);
        const struct text numa = profile_attribute(object->attributes, "numa");
        struct accelerator *added = APPEND(machine->accelerators, machine->accelerator_count);
        added->address = pci_address(object->name);
        added->pci = kept(machines, object->name);
        added->id = kept(machines, profile_attribute(object->attributes, "id"));
        added->package = package < machine->packages.count ? (int)package : NO_PACKAGE;
        cpu_mask_parse(&added->numa, numa.bytes, numa.length);
    }
    array_sort(machine->accelerators, machine->accelerator_count, sizeof *machine->accelerators,
               by_address);
}

/* Equal for machines that differ at most in their memory and their accelerators. */
static uint32_t shape_of(struct machines *machines, struct profile_list attributes)
{
    static const char *const keys[] = {"source", "model", "caches", "packages", "numa", "cores"};
    char *shape = NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        string_append(
            &shape, "%u ",
            names_add(&machines->texts, kept(machines, profile_attribute(attributes, keys[i]))));
    const uint32_t number = names_add(&machines->texts, text_of(shape));
    free(shape);
    return number;
}

static bool read_machine(struct machines *machines, struct machine *machine,
                         const struct profile *profile, struct profile_list attributes)
{
    if (!read_level(&machine->packages, profile_attribute(attributes, "packages")) ||
        !read_level(&machine->cores, profile_attribute(attributes, "cores")))
        return false;
    for (size_t i = 0; i < machine->cores.count; i++) {
        cpu_mask_join(&machine->cpus, &machine->cores.items[i].cpus);
        EACH_CPU (cpu, &machine->cores.items[i].cpus)
            machine->core_of[cpu] = (uint16_t)i;
    }
    const uint64_t memory_bytes = number_in(profile_attribute(attributes, "memory"), 10);
    machine->memory_bytes = memory_bytes == UINT64_MAX ? 0 : memory_bytes;
    machine->model = kept(machines, profile_attribute(attributes, "model"));
    machine->source = kept(machines, profile_attribute(attributes, "source"));
    machine->shape = shape_of(machines, attributes);
    read_numa_nodes(&machine->numa, profile_attribute(attributes, "numa"));
    read_caches(machine, profile_attribute(attributes, "caches"));
    read_accelerators(machines, machine, profile);
    return machine->cores.count;
}

/* The kernels of like nodes keep back slightly different amounts of memory. */
static bool are_alike(const struct machine *a, const struct machine *b)
{
    const uint64_t most = larger(a->memory_bytes, b->memory_bytes);
    bool is_same = a->shape == b->shape && a->accelerator_count == b->accelerator_count &&
                   (most - a->memory_bytes) + (most - b->memory_bytes) <= most / MEMORY_TOLERANCE;
    for (size_t i = 0; is_same && i < a->accelerator_count; i++) {
        const struct accelerator *left = &a->accelerators[i], *right = &b->accelerators[i];
        is_same = left->address == right->address && text_equal(left->id, right->id) &&
                  left->package == right->package && cpu_mask_equal(&left->numa, &right->numa);
    }
    return is_same;
}

static void machine_free(struct machine *machine)
{
    free(machine->packages.items);
    free(machine->numa.items);
    free(machine->cores.items);
    free(machine->accelerators);
}

uint32_t machines_add(struct machines *machines, const struct profile *profile)
{
    size_t found = 0, position = 0;
    while (found < profile->object_count &&
           !is_topology_object(&profile->objects[found], "machine"))
        found++;
    struct machine machine = {0};
    if (found == profile->object_count ||
        !read_machine(machines, &machine, profile, profile->objects[found].attributes)) {
        machine_free(&machine);
        return 0;
    }
    while (position < machines->count && !are_alike(&machines->items[position], &machine))
        position++;
    if (position == machines->count)
        *APPEND(machines->items, machines->count) = machine;
    else
        machine_free(&machine);
    return (uint32_t)position + 1;
}

void machines_free(struct machines *machines)
{
    for (size_t i = 0; i < machines->count; i++)
        machine_free(&machines->items[i]);
    free(machines->items);
    names_free(&machines->texts);
}
