/* Gives a call path one number on all members of a team, however the ranks are divided. */
#include "analysis/messages/message_store.h"
#include "reader/memory.h"

#include <stdlib.h>

struct shared_path {
    uint32_t depth, parent;
    uint32_t own, own_parent; /* among the paths of all members, one member after another */
    struct text name, library;
};

static int by_depth_parent_and_name(const void *a, const void *b)
{
    const struct shared_path *left = a, *right = b;
    if (left->depth != right->depth)
        return ORDER(left->depth, right->depth);
    if (left->parent != right->parent)
        return ORDER(left->parent, right->parent);
    int order = text_order(left->name, right->name);
    return order ? order : text_order(left->library, right->library);
}

static struct parcel pack_paths(const struct dictionary *own)
{
    struct parcel parcel = {0};
    for (uint32_t i = 0; i < own->path_count; i++) {
        parcel_put(&parcel, &own->paths[i].depth, sizeof(uint32_t));
        parcel_put(&parcel, &own->paths[i].parent, sizeof(uint32_t));
        parcel_put_text(&parcel, path_name(own, i));
        parcel_put_text(&parcel, names_text(&own->names, own->paths[i].library));
    }
    return parcel;
}

static void enter_level(struct dictionary *shared, struct shared_path *paths, size_t count,
                        uint32_t *numbers)
{
    for (size_t i = 0; i < count; i++)
        paths[i].parent = numbers[paths[i].own_parent];
    array_sort(paths, count, sizeof *paths, by_depth_parent_and_name);
    for (size_t i = 0; i < count; i++) {
        uint32_t name = names_add(&shared->names, paths[i].name);
        uint32_t number = numbers[paths[i].own] = dictionary_path(shared, paths[i].parent, name);
        if (paths[i].library.length)
            dictionary_give_to_library(shared, number, names_add(&shared->names, paths[i].library));
    }
}

uint32_t *share_paths(const struct dictionary *own, struct dictionary *shared)
{
    struct parcel mine = pack_paths(own), *parcels = team_share(&mine);
    struct shared_path *paths = NULL;
    size_t count = 0, my_first = 0;
    for (uint32_t member = 0; member < team_size(); member++) {
        uint32_t first = (uint32_t)count, depth, parent;
        my_first = member == team_place() ? first : my_first;
        while (parcel_take(&parcels[member], &depth, sizeof depth)) {
            parcel_take(&parcels[member], &parent, sizeof parent);
            struct shared_path path = {depth, .own = (uint32_t)count, .own_parent = first + parent};
            path.name = parcel_take_text(&parcels[member]);
            path.library = parcel_take_text(&parcels[member]);
            *APPEND(paths, count) = path;
        }
    }
    array_sort(paths, count, sizeof *paths, by_depth_parent_and_name);
    uint32_t *numbers = allocate(count, sizeof *numbers);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && paths[next].depth == paths[first].depth)
            next++;
        if (paths[first].depth)
            enter_level(shared, paths + first, next - first, numbers);
    }
    memmove(numbers, numbers + my_first, own->path_count * sizeof *numbers);
    free(paths);
    parcels_free(parcels);
    return numbers;
}
