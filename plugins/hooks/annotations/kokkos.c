/* Kokkos loads this as its tool, and finds each callback by name. */
#include "hook.h"
#include "names.h"
#include "ranges.h"
#include "slots.h"
#include "spans.h"

#include <string.h>

#define SECTION_LIMIT 4096

struct memory_space {
    char name[64];
};

const char hook_name[] = "kokkos";

/* A domain for Kokkos's own operations, which a stray pop of the program's then cannot end. */
static const char operations;

static _Atomic uint64_t section_turns[SECTION_LIMIT];
static struct slots section_slots = {.limit = SECTION_LIMIT, .turns = section_turns};
static struct section {
    const char *name;
    _Atomic uint64_t handle, span;
} sections[SECTION_LIMIT];

/* Returns the id that Kokkos brings back at the end: whether there is a range to pop. */
static uint64_t begin(const char *kind, const char *label)
{
    struct name name;
    name_start(&name, kind);
    return range_push(&operations, name_add(&name, name_or_default(label))) >= 0;
}

static void end(uint64_t id)
{
    if (id)
        range_pop(&operations);
}

#define KERNEL(kind)                                                                     \
    EXPORTED void kokkosp_begin_##kind(const char *label, uint32_t device, uint64_t *id) \
    {                                                                                    \
        (void)device;                                                                    \
        *id = begin(#kind " ", label);                                                   \
    }                                                                                    \
    EXPORTED void kokkosp_end_##kind(uint64_t id)                                        \
    {                                                                                    \
        end(id);                                                                         \
    }

KERNEL(parallel_for)
KERNEL(parallel_reduce)
KERNEL(parallel_scan)

/* Kokkos fences around every callback for a tool's sake; those are not the program's fences. */
EXPORTED void kokkosp_begin_fence(const char *label, uint32_t device, uint64_t *id)
{
    (void)device;
    *id = label && strstr(label, "Kokkos Profile Tool Fence") ? 0 : begin("fence ", label);
}

EXPORTED void kokkosp_end_fence(uint64_t id)
{
    end(id);
}

EXPORTED void kokkosp_begin_deep_copy(struct memory_space to, const char *to_label,
                                      const void *to_data, struct memory_space from,
                                      const char *from_label, const void *from_data, uint64_t bytes)
{
    struct name name;
    (void)to, (void)to_data, (void)from, (void)from_data;
    name_start(&name, "deep_copy ");
    name_add(&name, name_or_default(from_label));
    name_add(&name, " to ");
    range_push(&operations, name_add(&name, name_or_default(to_label)));
    if (!hook_is_off())
        pmtap_count("copied bytes", (double)bytes);
}

EXPORTED void kokkosp_end_deep_copy(void)
{
    range_pop(&operations);
}

EXPORTED void kokkosp_push_profile_region(const char *name)
{
    range_push(NULL, name);
}

EXPORTED void kokkosp_pop_profile_region(void)
{
    range_pop(NULL);
}

EXPORTED void kokkosp_profile_event(const char *text)
{
    range_mark(text);
}

EXPORTED void kokkosp_create_profile_section(const char *name, uint32_t *id)
{
    uint64_t handle = slots_take(&section_slots);
    *id = handle ? slots_place(handle) : SECTION_LIMIT;
    if (!handle) {
        WARN_ONCE("over " QUOTED(SECTION_LIMIT) " sections exist; further ones are not recorded");
        return;
    }
    sections[*id].name = name_keep(name);
    sections[*id].handle = handle;
}

EXPORTED void kokkosp_start_profile_section(uint32_t id)
{
    if (id < SECTION_LIMIT && sections[id].handle && !sections[id].span)
        sections[id].span = span_start(sections[id].name);
}

EXPORTED void kokkosp_stop_profile_section(uint32_t id)
{
    if (id < SECTION_LIMIT)
        span_stop(atomic_exchange(&sections[id].span, 0));
}

EXPORTED void kokkosp_destroy_profile_section(uint32_t id)
{
    kokkosp_stop_profile_section(id);
    uint64_t handle = id < SECTION_LIMIT ? atomic_exchange(&sections[id].handle, 0) : 0;
    if (handle)
        slots_free(&section_slots, handle);
}
