#include "analysis/sampling/sampling.h"

#include "analysis/sampling/symbols.h"
#include "reader/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NAMED_FILES = 5 };

/* Every new thread loses a few samples before it is found, which in a short run is a large share.
 */
enum { USUAL_LOSS = 4 };
#define NOTABLE_LOSS 0.02

void weight_add(struct weight *into, struct weight more)
{
    into->samples = capped_sum(into->samples, more.samples);
    into->ns = capped_sum(into->ns, more.ns);
}

/* `modules` remembers the numbers of the profile's objects. */
static uint32_t function_in(const struct profile *profile, struct map *modules,
                            struct sampled_frame frame)
{
    if (frame.module == MISSING_FRAMES)
        return 0;
    const struct profile_object *object = profile_object(profile, frame.module);
    if (object && !map_get(modules, frame.module) && text_is(object->type, "module"))
        map_set(modules, frame.module, module_number(object));
    return function_at(map_get(modules, frame.module), frame.address);
}

static uint32_t frame_below(struct sampling *sampling, uint32_t caller, uint32_t function)
{
    uint32_t frame = map_get(&sampling->frames_by_caller, map_pair(caller, function));
    if (frame)
        return frame;
    bool is_cut = caller ? sampling->frames[caller - 1].is_cut : !function;
    *APPEND(sampling->frames, sampling->frame_count) =
        (struct function_frame){caller, function, is_cut};
    map_set(&sampling->frames_by_caller, map_pair(caller, function),
            (uint32_t)sampling->frame_count);
    return (uint32_t)sampling->frame_count;
}

static void add_stack(struct sampling *sampling, uint32_t frame, uint32_t path,
                      struct weight weight)
{
    uint64_t key = map_pair(frame, path);
    if (!map_get(&sampling->stacks_by_frame, key)) {
        *APPEND(sampling->stacks, sampling->stack_count) =
            (struct function_stack){.frame = frame, .path = path};
        map_set(&sampling->stacks_by_frame, key, (uint32_t)sampling->stack_count);
    }
    weight_add(&sampling->stacks[map_get(&sampling->stacks_by_frame, key) - 1].weight, weight);
    weight_add(&sampling->all, weight);
    sampling->cut += sampling->frames[frame - 1].is_cut ? weight.samples : 0;
}

static void add_stacks(struct sampling *sampling, const struct stack_samples *samples,
                       const struct call_tree *calls)
{
    struct map modules = {0};
    uint32_t *frames = allocate(samples->frame_count + 1, sizeof *frames);
    for (size_t i = 0; i < samples->frame_count; i++)
        frames[i + 1] = frame_below(sampling, frames[samples->frames[i].caller],
                                    function_in(calls->profile, &modules, samples->frames[i]));
    for (size_t i = 0; i < samples->stack_count; i++) {
        const struct sampled_stack *stack = &samples->stacks[i];
        uint32_t path = path_at(calls, position_of(calls->profile, stack->node));
        if (calls->dictionary->paths[path].is_selected)
            add_stack(sampling, frames[stack->frame], path,
                      (struct weight){stack->samples, stack->ns});
    }
    free(frames);
    map_free(&modules);
}

void sampling_add(struct sampling *sampling, const struct stack_samples *samples,
                  const struct call_tree *calls, bool was_read)
{
    if (!samples->is_wanted)
        return;
    const struct profile *profile = calls->profile;
    sampling->processes++;
    if (samples->failure.length && !sampling->failure)
        sampling->failure = names_add(&calls->dictionary->names, samples->failure);
    /* A killed process's totals may be older than its timeline. */
    sampling->taken = capped_sum(sampling->taken, larger(samples->taken, samples->found));
    sampling->lost = capped_sum(sampling->lost, samples->lost);
    if (!was_read || !profile->process.has_timeline)
        return;
    sampling->dropped =
        capped_sum(sampling->dropped, capped_difference(samples->taken, samples->found));
    sampling->lacks_regions |=
        profile_dropped(profile) || profile->losses[PMTAP_LOSS_SHORT_REGIONS];
    add_stacks(sampling, samples, calls);
}

void sampling_free(struct sampling *sampling)
{
    free(sampling->frames);
    free(sampling->stacks);
    map_free(&sampling->frames_by_caller);
    map_free(&sampling->stacks_by_frame);
}

char *sampling_absence(const struct sampling *sampling, const struct dictionary *dictionary,
                       bool was_read)
{
    if (!sampling->processes || sampling->stack_count)
        return NULL;
    if (sampling->failure && !sampling->taken)
        return text_printable(names_text(&dictionary->names, sampling->failure));
    const char *reason = "no sample fell into the selection";
    if (!sampling->taken && sampling->lost)
        reason = "every sample was lost";
    else if (!sampling->taken)
        reason = "the program used too little CPU time to be sampled";
    else if (!was_read)
        reason = "stacks are on the timeline, which was not read";
    else if (sampling->dropped == sampling->taken)
        reason = "no stack reached the timeline";
    return string_format("%s", reason);
}

static void warn_of_files(const struct sampling *sampling, struct lines *warnings)
{
    struct names files = {0};
    for (size_t i = 0; i < sampling->frame_count; i++) {
        uint32_t number = sampling->frames[i].function;
        struct function function = number ? function_of(number) : (struct function){0};
        if (function.trouble)
            names_add_joined(&files, function.module, ' ', text_of(function.trouble));
    }
    for (size_t i = 0; i < files.count && i < NAMED_FILES; i++) {
        char *file = text_printable(files.texts[i]);
        lines_add(warnings, "%s, so its functions are shown as offsets", file);
        free(file);
    }
    if (files.count > NAMED_FILES)
        lines_add(warnings, "more files whose functions are shown as offsets: %zu",
                  files.count - NAMED_FILES);
    names_free(&files);
}

void sampling_warn(const struct sampling *sampling, const struct dictionary *dictionary,
                   struct lines *warnings)
{
    if (sampling->failure && sampling->stack_count) {
        char *reason = text_printable(names_text(&dictionary->names, sampling->failure));
        lines_add(warnings, "some processes took no stack samples: %s", reason);
        free(reason);
    }
    if ((double)sampling->lost > USUAL_LOSS + NOTABLE_LOSS * (double)sampling->taken)
        lines_add(warnings,
                  "stack samples that were lost: %" PRIu64
                  "; the CPU times of functions are too low",
                  sampling->lost);
    if (sampling->dropped)
        lines_add(warnings,
                  "stack samples missing from the timeline: %" PRIu64 " of %" PRIu64
                  "; the CPU times of functions are too low (see buffer_size and max_file_size)",
                  sampling->dropped, sampling->taken);
    if (sampling->lacks_regions && sampling->stack_count)
        lines_add(warnings, "%s",
                  "stack samples in regions that are not on the timeline count for their parents");
    warn_of_files(sampling, warnings);
}

static int hottest_first(const void *a, const void *b)
{
    const struct hot_function *left = a, *right = b;
    if (left->self.ns != right->self.ns)
        return ORDER(right->self.ns, left->self.ns);
    return left->total.ns != right->total.ns ? ORDER(right->total.ns, left->total.ns)
                                             : ORDER(left->function, right->function);
}

static int heaviest_first(const void *a, const void *b)
{
    const struct hot_group *left = a, *right = b;
    return left->weight.ns != right->weight.ns ? ORDER(right->weight.ns, left->weight.ns)
                                               : ORDER(left->path, right->path);
}

/* Stacks count from 1. `places` finds a function in its group. */
static void add_to_group(struct hot_group *group, struct map *places,
                         const struct sampling *sampling, size_t number)
{
    const struct function_stack *stack = &sampling->stacks[number - 1];
    weight_add(&group->weight, stack->weight);
    for (uint32_t frame = stack->frame; frame; frame = sampling->frames[frame - 1].caller) {
        uint32_t function = sampling->frames[frame - 1].function;
        if (!function)
            continue;
        uint64_t key = map_pair(group->path, function);
        if (!map_get(places, key)) {
            APPEND(group->functions, group->count)->function = function;
            map_set(places, key, (uint32_t)group->count);
        }
        struct hot_function *hot = &group->functions[map_get(places, key) - 1];
        if (frame == stack->frame)
            weight_add(&hot->self, stack->weight);
        if (hot->latest_stack != number)
            weight_add(&hot->total, stack->weight);
        hot->latest_stack = number;
    }
}

/* A path that was entered has its one-name path already. */
static uint32_t group_path(const struct dictionary *dictionary, uint32_t path,
                           enum hot_grouping grouping)
{
    if (grouping == HOT_BY_NAME && path != WHOLE_PROCESS)
        return map_get(&dictionary->paths_by_parent,
                       map_pair(WHOLE_PROCESS, dictionary->paths[path].name));
    return grouping == HOT_BY_PATH ? path : WHOLE_PROCESS;
}

struct hot_groups hot_groups_of(const struct sampling *sampling,
                                const struct dictionary *dictionary, enum hot_grouping grouping)
{
    struct hot_groups groups = {0};
    struct map by_path = {0}, places = {0};
    for (size_t i = 0; i < sampling->stack_count; i++) {
        uint32_t path = group_path(dictionary, sampling->stacks[i].path, grouping);
        uint32_t found = map_get(&by_path, path);
        struct hot_group *group =
            found && groups.items ? &groups.items[found - 1] : APPEND(groups.items, groups.count);
        group->path = path;
        map_set(&by_path, path, (uint32_t)(group - groups.items) + 1);
        add_to_group(group, &places, sampling, i + 1);
    }
    for (size_t i = 0; i < groups.count; i++)
        array_sort(groups.items[i].functions, groups.items[i].count, sizeof(struct hot_function),
                   hottest_first);
    array_sort(groups.items, groups.count, sizeof *groups.items, heaviest_first);
    map_free(&by_path);
    map_free(&places);
    return groups;
}

void hot_groups_free(struct hot_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->items[i].functions);
    free(groups->items);
}
