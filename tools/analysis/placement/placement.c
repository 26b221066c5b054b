#include "analysis/placement/placement.h"

#include "analysis/placement/crowds.h"
#include "reader/memory.h"

#include <stdlib.h>

const struct machine *placement_machine(const struct run_placement *placement, uint32_t host)
{
    const uint32_t position = map_get(&placement->machine_of_host, host);
    return position ? &placement->machines.items[position - 1] : NULL;
}

bool placed_is_bound(const struct run_placement *placement, const struct placed_process *process)
{
    const struct machine *machine = placement_machine(placement, process->host);
    for (size_t i = 0; machine && i < process->bindings.count; i++) {
        const struct spell *spell = &process->bindings.spells[i];
        if (spell->is_last &&
            !cpu_mask_within(&machine->cpus, cpu_set(&placement->sets, spell->cpus)))
            return true;
    }
    return !machine;
}

void roster_add(struct roster *roster, struct member member)
{
    const struct member *last = roster->count ? &roster->items[roster->count - 1] : NULL;
    if (!last || last->rank != member.rank || last->pid != member.pid)
        *APPEND(roster->items, roster->count) = member;
}

struct roster crowd_roster(const struct run_placement *placement, const struct crowd *crowd)
{
    struct roster roster = {0};
    for (size_t i = 0; i < crowd->count; i++)
        roster_add(&roster, placement->processes[crowd->threads[i].process].member);
    return roster;
}

/* Partitions of one card have its address, and count as one device here. */
static void add_device(struct run_placement *placement, struct placed_process *placed,
                       const struct profile_object *object, bool ran_work)
{
    const struct text address = profile_attribute(object->attributes, "pci");
    const uint32_t pci = address.length ? names_add(&placement->texts, address) : 0;
    for (size_t i = 0; pci && i < placed->device_count; i++) {
        if (placed->devices[i].pci == pci) {
            placed->devices[i].ran_work |= ran_work;
            return;
        }
    }
    *APPEND(placed->devices, placed->device_count) = (struct placed_device){
        .name = names_add(&placement->texts, object->name), .pci = pci, .ran_work = ran_work};
}

void placement_add(struct run_placement *placement, const struct process *process,
                   const struct recording *recording, struct member member)
{
    const struct device_list *devices = &process->devices;
    for (size_t i = 0; i < devices->count; i++)
        placement->is_traced |= device_ran_work(&devices->items[i]);
    const struct bindings bindings = bindings_of(process->profile, &placement->sets);
    if (!bindings.cpus) {
        free(bindings.spells);
        return;
    }
    const uint32_t host = names_add(&placement->hosts, recording->host);
    const uint32_t machine = placement_machine(placement, host)
                                 ? 0
                                 : machines_add(&placement->machines, process->profile);
    if (machine)
        map_set(&placement->machine_of_host, host, machine);

    struct placed_process *placed = APPEND(placement->processes, placement->count);
    *placed = (struct placed_process){.member = member,
                                      .pid = recording->process.pid,
                                      .host = host,
                                      .is_helper = recording->is_helper,
                                      .bindings = bindings};
    for (size_t i = 0; i < devices->count; i++)
        add_device(placement, placed, profile_object(process->profile, devices->items[i].id),
                   device_ran_work(&devices->items[i]));
}

static void locate_devices(const struct run_placement *placement, struct placed_process *process)
{
    const struct machine *machine = placement_machine(placement, process->host);
    const struct cpu_mask *cpus = cpu_set(&placement->sets, process->bindings.cpus);
    const bool has_no_choice =
        !placement->is_traced && !process->is_helper && process->device_count == 1;
    for (size_t i = 0; i < process->device_count; i++) {
        struct placed_device *device = &process->devices[i];
        const struct accelerator *found =
            machine ? machine_accelerator(machine, names_text(&placement->texts, device->pci))
                    : NULL;
        device->accelerator = found;
        device->is_used = device->ran_work || has_no_choice;
        device->is_far = device->is_used && found && found->package != NO_PACKAGE &&
                         cpu_mask_meets(cpus, &machine->cpus) &&
                         !cpu_mask_meets(cpus, &machine->packages.items[found->package].cpus);
    }
}

void placement_settle(struct run_placement *placement, bool has_all_ranks)
{
    uint64_t *order = allocate(placement->count, sizeof *order);
    for (size_t i = 0; i < placement->count; i++) {
        locate_devices(placement, &placement->processes[i]);
        order[i] = map_pair(placement->processes[i].host, (uint32_t)i);
    }
    sort_numbers(order, placement->count);
    uint32_t *together = allocate(placement->count, sizeof *together);
    for (size_t next = 0; next < placement->count;) {
        const uint32_t host = (uint32_t)(order[next] >> 32);
        size_t count = 0;
        while (next < placement->count && order[next] >> 32 == host)
            together[count++] = (uint32_t)order[next++];
        if (placement_machine(placement, host))
            crowds_find(placement, together, count, has_all_ranks);
    }
    free(together);
    free(order);
}

void placement_free(struct run_placement *placement)
{
    for (size_t i = 0; i < placement->count; i++) {
        free(placement->processes[i].bindings.spells);
        free(placement->processes[i].devices);
    }
    for (size_t i = 0; i < placement->crowd_count; i++)
        free(placement->crowds[i].threads);
    free(placement->processes);
    free(placement->crowds);
    machines_free(&placement->machines);
    names_free(&placement->hosts);
    names_free(&placement->texts);
    map_free(&placement->machine_of_host);
    cpu_sets_free(&placement->sets);
}
