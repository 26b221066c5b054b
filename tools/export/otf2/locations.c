#include "export/otf2/locations.h"

#include <stdlib.h>

#define MACHINE 0 /* the root, whose children are the hosts */

void tree_start(struct system_tree *tree, const struct trace_plan *plan)
{
    const struct catalog *catalog = plan->catalog;
    *tree = (struct system_tree){.catalog = catalog,
                                 .processes = allocate(catalog->count, sizeof *tree->processes),
                                 .process_count = plan->process_count};
    for (uint32_t i = 0; i < plan->process_count; i++) {
        const struct recording *recording = trace_recording(plan, i);
        *APPEND(tree->groups, tree->group_count) = (struct location_group){recording, .process = i};
        tree->processes[recording - catalog->recordings] = i + 1;
    }
}

size_t tree_add_location(struct system_tree *tree, OTF2_StringRef name, OTF2_LocationType type,
                         OTF2_LocationGroupRef group)
{
    OTF2_LocationRef id = map_pair((uint32_t)(tree->location_count - tree->main), tree->process);
    *APPEND(tree->locations, tree->location_count) =
        (struct location){id, name, type, .group = group};
    return tree->location_count - 1;
}

void location_close(struct system_tree *tree, struct location *location)
{
    if (location->is_closed)
        return;
    location_open(tree, location);
    tree->end = larger(tree->end, location->time);
    OTF2_DO(EvtWriter_GetNumberOfEvents, location->writer, &location->events);
    OTF2_DO(Archive_CloseEvtWriter, tree->archive, location->writer);
    /* Readers complain without a file of local definitions, even an empty one. */
    OTF2_DO(Archive_CloseDefWriter, tree->archive,
            OTF2_GET(Archive_GetDefWriter, tree->archive, location->id));
    location->is_closed = true;
}

void tree_begin_process(struct system_tree *tree, const struct recording *recording,
                        struct text name)
{
    tree->process = tree->processes[recording - tree->catalog->recordings] - 1;
    tree->groups[tree->process].name = define_string(tree->definitions, name);
    tree->groups[tree->process].has_begun = true;
    tree->main = tree->location_count;
    tree_add_location(tree, define_string(tree->definitions, text_of("main thread")),
                      OTF2_LOCATION_TYPE_CPU_THREAD, tree->process);
}

void tree_end_process(struct system_tree *tree)
{
    for (size_t i = tree->main; i < tree->location_count; i++)
        location_close(tree, &tree->locations[i]);
    map_free(&tree->devices);
    tree->devices = (struct map){0};
}

OTF2_LocationGroupRef tree_device(struct system_tree *tree, const struct profile *profile,
                                  uint32_t stream)
{
    const struct profile_object *object = profile_object(profile, stream);
    uint32_t device = object && profile_object(profile, object->parent) ? object->parent : stream;
    if (!map_get(&tree->devices, device)) {
        struct text name =
            object ? profile_object(profile, device)->name : profile_string(profile, stream);
        struct location_group group = tree->groups[tree->process];
        group.name = define_string(tree->definitions, name);
        map_set(&tree->devices, device, (uint32_t)tree->group_count);
        *APPEND(tree->groups, tree->group_count) = group;
    }
    return map_get(&tree->devices, device);
}

static void define_node(struct definitions *definitions, OTF2_SystemTreeNodeRef node,
                        struct text name)
{
    bool is_host = node != MACHINE;
    OTF2_StringRef class = define_string(definitions, text_of(is_host ? "node" : "machine"));
    OTF2_DO(GlobalDefWriter_WriteSystemTreeNode, definitions->writer, node,
            define_string(definitions, name), class,
            is_host ? MACHINE : OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_DO(GlobalDefWriter_WriteSystemTreeNodeDomain, definitions->writer, node,
            is_host ? OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY : OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
}

void tree_define(struct system_tree *tree)
{
    struct definitions *definitions = tree->definitions;
    struct names hosts = {0};
    define_node(definitions, MACHINE, text_of("machine"));
    for (size_t i = 0; i < tree->process_count; i++) {
        const struct recording *recording = tree->groups[i].recording;
        if (!tree->groups[i].has_begun) { /* communicators count on it */
            tree_begin_process(tree, recording, text_of("(unreadable)"));
            tree_end_process(tree);
        }
        size_t known = hosts.count;
        if (names_add(&hosts, recording->host) > known)
            define_node(definitions, (OTF2_SystemTreeNodeRef)hosts.count, recording->host);
    }
    for (uint32_t i = 0; i < tree->group_count; i++) {
        const struct location_group *group = &tree->groups[i];
        bool is_process = i < tree->process_count;
        OTF2_DO(GlobalDefWriter_WriteLocationGroup, definitions->writer, i, group->name,
                is_process ? OTF2_LOCATION_GROUP_TYPE_PROCESS
                           : OTF2_LOCATION_GROUP_TYPE_ACCELERATOR,
                names_find(&hosts, group->recording->host),
                is_process ? OTF2_UNDEFINED_LOCATION_GROUP : group->process);
    }
    for (size_t i = 0; i < tree->location_count; i++) {
        const struct location *location = &tree->locations[i];
        OTF2_DO(GlobalDefWriter_WriteLocation, definitions->writer, location->id, location->name,
                location->type, location->events, location->group);
    }
    names_free(&hosts);
}

void tree_free(struct system_tree *tree)
{
    free(tree->groups);
    free(tree->processes);
    free(tree->locations);
}
