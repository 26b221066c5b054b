#include "report/json_placement.h"

#include "reader/memory.h"
#include "report/json_process.h"

#include <math.h>
#include <stdlib.h>

static void write_list(struct json *json, const char *key, struct cpu_mask numbers)
{
    json_text_or_null(json, key, text_of(cpu_mask_text(&numbers).text));
}

static void write_parts(struct json *json, const char *key, const struct parts *parts)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < parts->count; i++) {
        json_open(json, NULL, '{');
        json_count(json, "number", parts->items[i].number);
        write_list(json, "cpus", parts->items[i].cpus);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_nearness(struct json *json, const struct accelerator *accelerator)
{
    const bool has_package = accelerator && accelerator->package != NO_PACKAGE;
    json_number(json, "package", has_package ? (long double)accelerator->package : NAN);
    write_list(json, "numa_nodes", accelerator ? accelerator->numa : (struct cpu_mask){0});
}

static void write_caches(struct json *json, const struct machine *machine)
{
    json_open(json, "caches", '[');
    for (size_t i = 0; i < CACHE_LEVELS; i++) {
        if (!machine->caches[i].count)
            continue;
        json_open(json, NULL, '{');
        json_count(json, "level", i + 1);
        json_count(json, "count", machine->caches[i].count);
        json_count(json, "total_bytes", machine->caches[i].bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_machine(struct json *json, const struct run_placement *placement,
                          const struct machine *machine)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_open(json, "hosts", '[');
    for (uint32_t host = 1; host <= placement->hosts.count; host++)
        if (placement_machine(placement, host) == machine)
            json_text(json, NULL, names_text(&placement->hosts, host));
    json_close(json, ']');
    json_text_or_null(json, "source", machine->source);
    json_text_or_null(json, "model", machine->model);
    json_number(json, "memory_bytes",
                machine->memory_bytes ? (long double)machine->memory_bytes : NAN);
    write_list(json, "cpus", machine->cpus);
    write_parts(json, "packages", &machine->packages);
    write_parts(json, "numa_nodes", &machine->numa);
    write_parts(json, "cores", &machine->cores);
    write_caches(json, machine);
    json_open(json, "accelerators", '[');
    for (size_t i = 0; i < machine->accelerator_count; i++) {
        json_open(json, NULL, '{');
        json_text(json, "pci", machine->accelerators[i].pci);
        json_text_or_null(json, "id", machine->accelerators[i].id);
        write_nearness(json, &machine->accelerators[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_place(struct json *json, const struct run_placement *placement, uint32_t host,
                        uint32_t set)
{
    const struct machine *machine = placement_machine(placement, host);
    const struct cpu_mask *cpus = cpu_set(&placement->sets, set), none = {0};
    json_text(json, "host", names_text(&placement->hosts, host));
    write_list(json, "cpus", *cpus);
    write_list(json, "cores", machine ? cores_under(machine, cpus) : none);
    write_list(json, "numa_nodes", machine ? parts_under(&machine->numa, cpus) : none);
    write_list(json, "packages", machine ? parts_under(&machine->packages, cpus) : none);
}

static void write_thread(struct json *json, const struct run_placement *placement,
                         const struct bindings *bindings, const struct spell *spell)
{
    json_open(json, NULL, '{');
    json_count(json, "tid", spell->tid);
    write_list(json, "cpus", *cpu_set(&placement->sets, spell->cpus));
    json_open(json, "earlier", '[');
    for (; spell->previous; spell = &bindings->spells[spell->previous - 1]) {
        const uint32_t before = bindings->spells[spell->previous - 1].cpus;
        if (before != spell->cpus)
            write_list(json, NULL, *cpu_set(&placement->sets, before));
    }
    json_close(json, ']');
    json_close(json, '}');
}

static void write_threads(struct json *json, const struct run_placement *placement,
                          const struct bindings *bindings)
{
    uint64_t *by_tid = NULL;
    size_t count = 0;
    for (size_t i = 0; i < bindings->count; i++)
        if (bindings->spells[i].is_last)
            *APPEND(by_tid, count) = map_pair(bindings->spells[i].tid, (uint32_t)i);
    sort_numbers(by_tid, count);
    json_open(json, "threads", '[');
    for (size_t i = 0; i < count; i++)
        write_thread(json, placement, bindings, &bindings->spells[(uint32_t)by_tid[i]]);
    json_close(json, ']');
    free(by_tid);
}

static void write_device(struct json *json, const struct run_placement *placement,
                         const struct placed_device *device)
{
    json_open(json, NULL, '{');
    json_text(json, "name", names_text(&placement->texts, device->name));
    json_text_or_null(json, "pci", names_text(&placement->texts, device->pci));
    write_nearness(json, device->accelerator);
    json_bool(json, "used", device->is_used);
    json_bool(json, "far", device->is_far);
    json_close(json, '}');
}

static void write_process(struct json *json, const struct run_placement *placement,
                          const struct placed_process *process)
{
    json_line(json);
    json_open(json, NULL, '{');
    json_count(json, "pid", process->pid);
    json_rank(json, "rank", process->member.rank);
    write_place(json, placement, process->host, process->bindings.cpus);
    write_threads(json, placement, &process->bindings);
    json_open(json, "devices", '[');
    for (size_t i = 0; i < process->device_count; i++)
        write_device(json, placement, &process->devices[i]);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_crowd(struct json *json, const struct run_placement *placement,
                        const struct crowd *crowd)
{
    const struct roster roster = crowd_roster(placement, crowd);
    json_line(json);
    json_open(json, NULL, '{');
    write_place(json, placement, crowd->host, crowd->cpus);
    json_bool(json, "hyperthreads", crowd->has_enough_cpus);
    json_number(json, "share", crowd->share);
    json_members(json, roster.items, roster.count);
    json_open(json, "tids", '[');
    for (size_t i = 0; i < crowd->count; i++)
        json_count(json, NULL, crowd->threads[i].tid);
    json_close(json, ']');
    json_close(json, '}');
    free(roster.items);
}

void json_placement(struct json *json, const struct run_placement *placement)
{
    if (!placement->count)
        return;
    json_line(json);
    json_open(json, "placement", '{');
    json_open(json, "machines", '[');
    for (size_t i = 0; i < placement->machines.count; i++)
        write_machine(json, placement, &placement->machines.items[i]);
    json_close(json, ']');
    json_open(json, "processes", '[');
    for (size_t i = 0; i < placement->count; i++)
        write_process(json, placement, &placement->processes[i]);
    json_close(json, ']');
    json_open(json, "shared", '[');
    for (size_t i = 0; i < placement->crowd_count; i++)
        write_crowd(json, placement, &placement->crowds[i]);
    json_close(json, ']');
    json_close(json, '}');
}
