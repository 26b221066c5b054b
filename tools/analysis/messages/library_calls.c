#include "analysis/messages/library_calls.h"

#include "reader/memory.h"

#include <stdlib.h>

struct gathering {
    struct library_calls calls;
    struct map by_name, by_caller;
    uint64_t *caller_times;
};

static uint64_t add_caller_time(struct gathering *gathering, uint64_t key, uint64_t ns)
{
    if (!map_get(&gathering->by_caller, key))
        map_set(&gathering->by_caller, key, (uint32_t)gathering->by_caller.count + 1);
    uint64_t *sum = &gathering->caller_times[map_get(&gathering->by_caller, key) - 1];
    return *sum = capped_sum(*sum, ns);
}

/* Self times add up, even where one library calls another. */
static void add_path(struct gathering *gathering, const struct row *row, const struct path *paths)
{
    struct library_calls *calls = &gathering->calls;
    const struct path *path = &paths[row->path];
    if (!map_get(&gathering->by_name, path->name)) {
        calls->items[calls->count++] =
            (struct library_call){.library = path->library, .name = path->name};
        map_set(&gathering->by_name, path->name, (uint32_t)calls->count);
    }
    struct library_call *call = &calls->items[map_get(&gathering->by_name, path->name) - 1];
    uint32_t caller = paths[path->parent].name;
    uint64_t caller_ns = add_caller_time(gathering, map_pair(path->name, caller), row->self_ns);
    if (!call->calls || caller_ns > call->caller_ns) {
        call->caller = caller;
        call->caller_ns = caller_ns;
    }
    call->calls = capped_sum(call->calls, row->calls);
    call->time_ns = capped_sum(call->time_ns, row->self_ns);
    call->bytes_out = capped_sum(call->bytes_out, row->bytes_out);
    call->bytes_in = capped_sum(call->bytes_in, row->bytes_in);
}

static void add_waits(struct gathering *gathering, const struct waits *waits,
                      const struct path *paths)
{
    for (size_t i = 0; i < waits->wait_count; i++) {
        uint32_t position = map_get(&gathering->by_name, paths[waits->waits[i].path].name);
        if (!position)
            continue;
        struct library_call *call = &gathering->calls.items[position - 1];
        call->waiting_ns = capped_sum(call->waiting_ns, waits->waits[i].ns);
    }
}

static int by_library_then_time(const void *a, const void *b)
{
    const struct library_call *left = a, *right = b;
    if (left->library != right->library)
        return ORDER(left->library, right->library);
    return left->time_ns != right->time_ns ? ORDER(right->time_ns, left->time_ns)
                                           : ORDER(left->name, right->name);
}

const char *doubt_of_calls(const uint64_t losses[PMTAP_LOSS_KINDS])
{
    if (losses[PMTAP_LOSS_PATHS] || losses[PMTAP_LOSS_DEPTH] || losses[PMTAP_LOSS_NAMES] ||
        losses[PMTAP_LOSS_TALLIES])
        return "calls that found no path of their own are missing";
    return losses[PMTAP_LOSS_THREAD_CALLS] ? "calls on threads without a slot are missing" : NULL;
}

static bool may_carry_messages(const struct dictionary *dictionary, uint32_t path)
{
    return dictionary->paths[path].library && !path_is_io(dictionary, path);
}

bool run_communicates(const struct dictionary *dictionary)
{
    for (uint32_t path = 0; path < dictionary->path_count; path++)
        if (may_carry_messages(dictionary, path))
            return true;
    return false;
}

struct library_calls library_calls_of(const struct survey *survey)
{
    struct gathering gathering = {
        .calls.items = allocate(survey->tree.count, sizeof *gathering.calls.items),
        .calls.doubt = doubt_of_calls(survey->losses),
        .caller_times = allocate(survey->tree.count, sizeof *gathering.caller_times),
    };
    uint64_t unranked = 0;
    for (size_t i = 0; i < survey->tree.count; i++) {
        const struct row *row = &survey->tree.sums.rows[i];
        if (!row_is_region(row) || !may_carry_messages(&survey->dictionary, row->path))
            continue;
        add_path(&gathering, row, survey->dictionary.paths);
        unranked =
            larger(unranked, survey->tree.spreads[i].members - survey->tree.spreads[i].ranks);
    }
    add_waits(&gathering, &survey->communication.waits, survey->dictionary.paths);
    struct library_calls calls = gathering.calls;
    calls.members = survey->ranks + (uint32_t)unranked;
    array_sort(calls.items, calls.count, sizeof *calls.items, by_library_then_time);
    map_free(&gathering.by_name);
    map_free(&gathering.by_caller);
    free(gathering.caller_times);
    return calls;
}

uint32_t library_of_run(const struct dictionary *dictionary)
{
    uint32_t found = 0;
    for (size_t i = 0; i < dictionary->path_count; i++) {
        uint32_t library = dictionary->paths[i].library;
        if (library && found && library != found)
            return SEVERAL_LIBRARIES;
        found = library ? library : found;
    }
    return found;
}
