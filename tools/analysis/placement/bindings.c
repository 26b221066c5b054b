#include "analysis/placement/bindings.h"

#include "analysis/placement/machines.h"
#include "reader/memory.h"

#include <stdlib.h>

enum { SPELL_LIMIT = 65536 }; /* far more than the backend's allowance holds */

uint32_t cpu_sets_add(struct cpu_sets *sets, const struct cpu_mask *mask)
{
    size_t known = sets->texts.count;
    const uint32_t number = names_add(&sets->texts, text_of(cpu_mask_text(mask).text));
    if (number > known)
        *APPEND(sets->masks, known) = *mask;
    return number;
}

void cpu_sets_free(struct cpu_sets *sets)
{
    names_free(&sets->texts);
    free(sets->masks);
}

struct reader {
    struct bindings bindings;
    struct cpu_sets *sets;
    struct map latest;   /* from a tid to the position + 1 of its spell */
    struct stretch rest; /* of the process's life, from the page that is being read */
    uint64_t moved_ns;   /* when the main thread's binding last changed */
    uint32_t pid;
};

static void end_spell(struct spell *spell, uint64_t ns)
{
    if (ns < spell->stretch.end)
        spell->stretch.end = larger(ns, spell->stretch.begin);
}

/* TID=LOAD@CPUS, TID=LOAD with the CPUs as before, or TID for one that has ended. */
static void read_entry(struct reader *reader, struct text entry)
{
    struct bindings *bindings = &reader->bindings;
    const uint64_t tid = number_in(text_split(&entry, '='), 10);
    const uint64_t load = number_in(text_split(&entry, '@'), 10);
    const uint32_t previous = bindings->spells ? map_get(&reader->latest, tid) : 0;
    const uint32_t earlier_cpus = previous ? bindings->spells[previous - 1].cpus : 0;
    if (previous)
        end_spell(&bindings->spells[previous - 1], reader->rest.begin);

    struct cpu_mask mask;
    const uint32_t cpus = cpu_mask_parse(&mask, entry.bytes, entry.length)
                              ? cpu_sets_add(reader->sets, &mask)
                              : earlier_cpus;
    if (tid > UINT32_MAX || load > FULL_LOAD || !cpus)
        return;
    if (previous)
        bindings->spells[previous - 1].is_last = false;
    if (previous && tid == reader->pid && cpus != earlier_cpus)
        reader->moved_ns = reader->rest.begin;
    bindings->threads += !previous;
    *APPEND(bindings->spells, bindings->count) =
        (struct spell){reader->rest, (uint32_t)tid, cpus, (uint32_t)load, previous, true};
    map_set(&reader->latest, tid, (uint32_t)bindings->count);
}

/* Returns false at the mark after which the backend recorded nothing. */
static bool read_page(struct reader *reader, const struct profile_object *page)
{
    const uint64_t since_ns = number_in(profile_attribute(page->attributes, "since"), 10);
    if (since_ns == UINT64_MAX)
        return true;
    reader->rest.begin = since_ns < reader->rest.end ? since_ns : reader->rest.end;
    if (profile_attribute(page->attributes, "cut").length) {
        for (size_t i = 0; i < reader->bindings.count; i++)
            end_spell(&reader->bindings.spells[i], since_ns);
        return false;
    }
    struct text entries = profile_attribute(page->attributes, "threads");
    while (entries.length && reader->bindings.count < SPELL_LIMIT)
        read_entry(reader, text_split(&entries, ' '));
    return true;
}

/* A thread that ended before the process pinned itself says nothing of where that ran. */
static uint32_t final_cpus(const struct reader *reader)
{
    struct cpu_mask all = {0};
    for (size_t i = 0; i < reader->bindings.count; i++) {
        const struct spell *spell = &reader->bindings.spells[i];
        if (spell->is_last && (spell->stretch.end > reader->moved_ns || spell->tid == reader->pid))
            cpu_mask_join(&all, cpu_set(reader->sets, spell->cpus));
    }
    return cpu_mask_count(&all) ? cpu_sets_add(reader->sets, &all) : 0;
}

struct bindings bindings_of(const struct profile *profile, struct cpu_sets *sets)
{
    uint64_t *ids = NULL;
    size_t count = 0;
    for (size_t i = 0; i < profile->object_count; i++)
        if (is_topology_object(&profile->objects[i], "bindings"))
            *APPEND(ids, count) = map_pair(profile->objects[i].id, (uint32_t)i);
    sort_numbers(ids, count);

    struct reader reader = {
        .sets = sets,
        .rest.end = ticks_instant_ns(&profile->scale, profile->process.end_ticks),
        .pid = profile->process.pid,
    };
    for (size_t i = 0; i < count && read_page(&reader, &profile->objects[(uint32_t)ids[i]]); i++)
        continue;
    reader.bindings.cpus = final_cpus(&reader);
    map_free(&reader.latest);
    free(ids);
    return reader.bindings;
}
