#include "analysis/dictionary.h"

#include "reader/memory.h"

#include <pmtap_plugin.h>
#include <stdlib.h>
#include <string.h>

void dictionary_init(struct dictionary *dictionary, const char *root)
{
    *dictionary = (struct dictionary){.root = root};
    APPEND(dictionary->paths, dictionary->path_count)->is_selected = !root;
}

void dictionary_free(struct dictionary *dictionary)
{
    names_free(&dictionary->names);
    free(dictionary->paths);
    free(dictionary->metrics);
    map_free(&dictionary->paths_by_parent);
    map_free(&dictionary->metrics_by_name);
    for (size_t i = 0; i < dictionary->formula_count; i++)
        free(dictionary->formulas[i].inputs);
    free(dictionary->formulas);
    map_free(&dictionary->formulas_by_name);
    names_free(&dictionary->formula_keys);
    map_free(&dictionary->counters);
    map_free(&dictionary->device_counters);
    map_free(&dictionary->absences);
}

struct text path_name(const struct dictionary *dictionary, uint32_t path)
{
    return names_text(&dictionary->names, dictionary->paths[path].name);
}

bool path_is_io(const struct dictionary *dictionary, uint32_t path)
{
    return text_is(names_text(&dictionary->names, dictionary->paths[path].library), IO_LIBRARY);
}

struct text metric_name(const struct dictionary *dictionary, uint32_t metric)
{
    return names_text(&dictionary->names, dictionary->metrics[metric].name);
}

uint32_t metric_named(const struct dictionary *dictionary, struct text name)
{
    return map_get(&dictionary->metrics_by_name, names_find(&dictionary->names, name));
}

const struct formula *formula_named(const struct dictionary *dictionary, struct text name)
{
    uint32_t found = map_get(&dictionary->formulas_by_name, names_find(&dictionary->names, name));
    return found ? &dictionary->formulas[found - 1] : NULL;
}

static bool remove_suffix(struct text *text, struct text suffix)
{
    if (suffix.length > text->length ||
        !text_equal((struct text){text->bytes + text->length - suffix.length, suffix.length},
                    suffix))
        return false;
    text->length -= suffix.length;
    return true;
}

/* Matches from the end, because a name may itself hold slashes. */
bool path_is_spelt(const struct dictionary *dictionary, uint32_t path, const char *word)
{
    struct text rest = text_of(word);
    for (; path != WHOLE_PROCESS; path = dictionary->paths[path].parent) {
        struct text name = path_name(dictionary, path), shown = text_escape(name, TEXT_PRINTABLE);
        bool matches = remove_suffix(&rest, shown) || remove_suffix(&rest, name);
        text_free(shown);
        if (!matches || !rest.length)
            return matches;
        if (!remove_suffix(&rest, text_of("/")))
            return false;
    }
    return false;
}

uint32_t dictionary_path(struct dictionary *dictionary, uint32_t parent, uint32_t name)
{
    uint32_t number = map_get(&dictionary->paths_by_parent, map_pair(parent, name));
    if (number)
        return number;
    number = (uint32_t)dictionary->path_count;
    map_set(&dictionary->paths_by_parent, map_pair(parent, name), number);
    struct path *path = APPEND(dictionary->paths, dictionary->path_count);
    const struct path *above = &dictionary->paths[parent];
    *path = (struct path){.parent = parent, .name = name, .depth = above->depth + 1};
    path->is_selected = above->is_selected || path_is_spelt(dictionary, number, dictionary->root);
    return number;
}

uint32_t dictionary_flatten(struct dictionary *dictionary, uint32_t path)
{
    if (path == WHOLE_PROCESS)
        return path;
    return dictionary_path(dictionary, WHOLE_PROCESS, dictionary->paths[path].name);
}

void dictionary_give_to_library(struct dictionary *dictionary, uint32_t path, uint32_t library)
{
    const uint32_t both[] = {path, dictionary_flatten(dictionary, path)};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        if (!dictionary->paths[both[i]].library)
            dictionary->paths[both[i]].library = library;
}

uint32_t dictionary_enter(struct dictionary *dictionary, uint32_t parent, uint32_t name)
{
    uint32_t path = dictionary_path(dictionary, parent, name);
    if (!dictionary->paths[path].was_entered && dictionary->paths[path].is_selected) {
        uint32_t flat = dictionary_flatten(dictionary, path);
        dictionary->paths[flat].namesakes++;
    }
    dictionary->paths[path].was_entered = true;
    return path;
}

static uint32_t add_metric(struct dictionary *dictionary, struct metric metric)
{
    *APPEND(dictionary->metrics, dictionary->metric_count) = metric;
    map_set(&dictionary->metrics_by_name, metric.name, (uint32_t)dictionary->metric_count);
    return (uint32_t)dictionary->metric_count - 1;
}

static uint32_t with_suffix(struct dictionary *dictionary, uint32_t name, const char *suffix)
{
    return names_add_joined(&dictionary->names, names_text(&dictionary->names, name), ' ',
                            text_of(suffix));
}

uint32_t dictionary_metric(struct dictionary *dictionary, struct text name, bool is_count)
{
    uint32_t key = names_add(&dictionary->names, name);
    for (uint32_t found; (found = map_get(&dictionary->metrics_by_name, key));) {
        const struct metric *metric = &dictionary->metrics[found - 1];
        if (metric->is_count == is_count && !metric->is_of_device)
            return found - 1;
        key = with_suffix(dictionary, key, is_count ? "(count)" : "(counter)");
    }
    return add_metric(dictionary, (struct metric){.name = key, .is_count = is_count});
}

uint32_t dictionary_source(struct dictionary *dictionary, struct text backend, struct text name)
{
    return names_add_joined(&dictionary->names, backend, ':', name);
}

uint32_t dictionary_device_counter(struct dictionary *dictionary,
                                   const struct profile_metric *definition)
{
    uint32_t source = dictionary_source(dictionary, definition->backend, definition->name);
    if (!map_get(&dictionary->device_counters, source)) {
        struct metric metric = {
            .name = names_add(&dictionary->names, definition->name),
            .unit = names_add(&dictionary->names, definition->unit),
            .reason = definition->status ? names_add(&dictionary->names, definition->reason) : 0,
            .is_of_device = true,
            .is_level = definition->kind == PMTAP_METRIC_GAUGE,
        };
        if (map_get(&dictionary->metrics_by_name, metric.name))
            metric.name = source;
        while (map_get(&dictionary->metrics_by_name, metric.name))
            metric.name = with_suffix(dictionary, metric.name, "(device)");
        map_set(&dictionary->device_counters, source, add_metric(dictionary, metric) + 1);
    }
    return map_get(&dictionary->device_counters, source) - 1;
}

uint32_t *path_lineage(const struct dictionary *dictionary, uint32_t path)
{
    uint32_t depth = dictionary->paths[path].depth;
    uint32_t *lineage = allocate(depth, sizeof *lineage);
    for (; depth > 0; path = dictionary->paths[path].parent)
        lineage[--depth] = path;
    return lineage;
}

struct text path_joined(const struct dictionary *dictionary, uint32_t path)
{
    uint32_t depth = dictionary->paths[path].depth, *lineage = path_lineage(dictionary, path);
    size_t size = 1;
    for (uint32_t i = 0; i < depth; i++)
        size += path_name(dictionary, lineage[i]).length + 1;
    char *joined = allocate(size, 1), *end = joined;
    for (uint32_t i = 0; i < depth; i++) {
        struct text name = path_name(dictionary, lineage[i]);
        if (i)
            *end++ = '/';
        end = mempcpy(end, name.bytes, name.length);
    }
    free(lineage);
    return (struct text){joined, (size_t)(end - joined)};
}
