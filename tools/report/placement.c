/* The text report's section on machines and bindings. It does not grow with the number of ranks. */
#include "analysis/placement/placement_words.h"
#include "reader/memory.h"
#include "report/figures.h"
#include "report/sections.h"

#include <stdlib.h>

enum { LISTED_MACHINES = 3, LISTED_HOSTS = 3, LISTED_PROCESSES = 8, LISTED_GROUPS = 4 };
enum { LISTED_DEVICES = 2, HANG = 4 };

/* Memory and caches come in powers of two. */
static struct figure figure_memory(double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return figure_format(bytes < 100 ? "%.3g %s" : "%.0f %s", bytes, units[unit]);
}

static char *hosts_named(const struct page *page, const struct run_placement *placement,
                         const struct machine *machine)
{
    char *list = NULL;
    size_t count = 0;
    for (uint32_t host = 1; host <= placement->hosts.count; host++)
        if (placement_machine(placement, host) == machine &&
            (++count <= LISTED_HOSTS || page->shows_all))
            string_append(&list, "%s%s", list ? ", " : "",
                          mention(names_text(&placement->hosts, host)).text);
    if (count > LISTED_HOSTS && !page->shows_all)
        string_append(&list, " and %zu more", count - LISTED_HOSTS);
    return list;
}

static void append_parts(char **line, const struct machine *machine)
{
    if (machine->packages.count)
        string_append(line, "%s, ",
                      figure_counted(machine->packages.count, "package", "packages").text);
    string_append(line, "%s, %s, %s",
                  figure_counted(machine->numa.count, "NUMA node", "NUMA nodes").text,
                  figure_counted(machine->cores.count, "core", "cores").text,
                  figure_counted(cpu_mask_count(&machine->cpus), "CPU", "CPUs").text);
    if (machine->memory_bytes)
        string_append(line, ", %s", figure_memory((double)machine->memory_bytes).text);
    if (machine->accelerator_count)
        string_append(
            line, ", %s",
            figure_counted(machine->accelerator_count, "accelerator", "accelerators").text);
    const char *before = ";";
    for (size_t i = 0; i < CACHE_LEVELS; i++) {
        const struct cache_level *level = &machine->caches[i];
        if (!level->count)
            continue;
        string_append(line, "%s L%zu %u x %s", before, i + 1, (unsigned)level->count,
                      figure_memory((double)level->bytes / (double)level->count).text);
        before = ",";
    }
}

static void write_machines(const struct page *page, const struct run_placement *placement)
{
    const struct machines *machines = &placement->machines;
    for (size_t i = 0; i < machines->count; i++) {
        const struct machine *machine = &machines->items[i];
        if (i == LISTED_MACHINES && !page->shows_all) {
            page_say(page, HANG, "  (%s of machine)",
                     figure_counted(machines->count - i, "more kind", "more kinds").text);
            break;
        }
        char *line = hosts_named(page, placement, machine);
        if (machine->source.length)
            string_append(&line, " (as %s has it)", mention(machine->source).text);
        string_append(&line, ": %s%s", mention(machine->model).text,
                      machine->model.length ? "; " : "");
        append_parts(&line, machine);
        page_say(page, HANG, "  %s", line);
        free(line);
    }
    char *unknown = hosts_named(page, placement, NULL);
    if (unknown)
        page_say(page, HANG, "  %s: the machine was not recorded", unknown);
    free(unknown);
}

static void append_devices(char **line, const struct page *page,
                           const struct run_placement *placement,
                           const struct placed_process *process)
{
    size_t count = 0;
    for (size_t i = 0; i < process->device_count; i++) {
        const struct placed_device *device = &process->devices[i];
        if (!device->is_used || !device->accelerator ||
            (++count > LISTED_DEVICES && !page->shows_all))
            continue;
        string_append(line, "; %s", mention(names_text(&placement->texts, device->name)).text);
        string_absorb(line, " near ", accelerator_place(device->accelerator));
    }
    if (count > LISTED_DEVICES && !page->shows_all)
        string_append(line, "; %s",
                      figure_counted(count - LISTED_DEVICES, "more device", "more devices").text);
}

static void write_process(const struct page *page, const struct run_placement *placement,
                          const struct placed_process *process)
{
    const struct machine *machine = placement_machine(placement, process->host);
    const struct cpu_mask *cpus = cpu_set(&placement->sets, process->bindings.cpus);
    char *line = string_format("%s", figure_member(process->member).text);
    if (process->is_helper)
        string_append(&line, ", pid %u", process->pid);
    if (placement->hosts.count > 1)
        string_append(&line, " on %s", mention(names_text(&placement->hosts, process->host)).text);
    if (!placed_is_bound(placement, process))
        string_append(&line, ": not bound");
    else
        string_absorb(&line, ": ", numbers_named("CPU", cpus));
    if (machine && placed_is_bound(placement, process) && cpu_mask_meets(cpus, &machine->cpus)) {
        const struct cpu_mask cores = cores_under(machine, cpus);
        const struct cpu_mask nodes = parts_under(&machine->numa, cpus);
        const struct cpu_mask packages = parts_under(&machine->packages, cpus);
        string_absorb(&line, " (", numbers_named("core", &cores));
        if (machine->numa.count > 1)
            string_absorb(&line, ", ", numbers_named("NUMA node", &nodes));
        if (machine->packages.count > 1)
            string_absorb(&line, ", ", numbers_named("package", &packages));
        string_append(&line, ")");
    }
    if (process->bindings.threads > 1)
        string_append(&line, ", %zu threads", process->bindings.threads);
    append_devices(&line, page, placement, process);
    page_say(page, HANG, "  %s", line);
    free(line);
}

/* What a process has in common with others that are bound alike, elsewhere. */
static char *binding_in_general(const struct run_placement *placement,
                                const struct placed_process *process)
{
    const struct machine *machine = placement_machine(placement, process->host);
    const struct cpu_mask *cpus = cpu_set(&placement->sets, process->bindings.cpus);
    if (!placed_is_bound(placement, process))
        return string_format("not bound");
    if (!machine)
        return string_format("each on %s",
                             figure_counted(cpu_mask_count(cpus), "CPU", "CPUs").text);
    const struct cpu_mask cores = cores_under(machine, cpus);
    const struct cpu_mask nodes = parts_under(&machine->numa, cpus);
    return string_format("each on %s of %s",
                         figure_counted(cpu_mask_count(&cores), "core", "cores").text,
                         figure_counted(cpu_mask_count(&nodes), "NUMA node", "NUMA nodes").text);
}

static void write_groups(const struct page *page, const struct run_placement *placement)
{
    struct names kinds = {0};
    struct roster groups[LISTED_GROUPS] = {0};
    size_t others = 0;
    for (size_t i = 0; i < placement->count; i++) {
        const struct placed_process *process = &placement->processes[i];
        if (process->is_helper)
            continue;
        char *kind = binding_in_general(placement, process);
        const uint32_t number = names_add(&kinds, text_of(kind));
        if (number <= LISTED_GROUPS)
            roster_add(&groups[number - 1], process->member);
        else
            others++;
        free(kind);
    }
    for (size_t i = 0; i < kinds.count && i < LISTED_GROUPS; i++) {
        char *who = roster_named(&groups[i]);
        page_say(page, HANG, "  %s: %s", who, kinds.texts[i].bytes);
        free(who);
        free(groups[i].items);
    }
    if (others)
        page_say(page, HANG, "  (%s bound in other ways)",
                 figure_counted(others, "process", "processes").text);
    names_free(&kinds);
}

void write_placement(const struct page *page, const struct survey *survey)
{
    const struct run_placement *placement = &survey->placement;
    if (!placement->count)
        return;
    if (!page->form)
        fputs("\nPlacement\n", page->out);
    write_machines(page, placement);
    if (placement->count > LISTED_PROCESSES && !page->shows_all) {
        write_groups(page, placement);
        return;
    }
    for (size_t i = 0; i < placement->count; i++)
        write_process(page, placement, &placement->processes[i]);
}
