#include "analysis/devices/imports.h"

#include "analysis/placement/machines.h"

static uint64_t number_of(const struct profile_object *object, const char *key)
{
    return number_in(profile_attribute(object->attributes, key), 10);
}

bool import_of(const struct profile_object *object, struct import *import)
{
    if (!text_is(object->type, "import"))
        return false;
    *import = (struct import){object->name,
                              profile_attribute(object->attributes, "format"),
                              number_of(object, "rows"),
                              {number_of(object, "begin_ns"), number_of(object, "end_ns")}};
    return true;
}

void imports_add(struct import_summary *summary, const struct profile *profile)
{
    summary->standalone += profile_origin(profile) == ORIGIN_IMPORTED;
    for (size_t i = 0; i < profile->object_count; i++) {
        struct import import;
        if (!import_of(&profile->objects[i], &import))
            continue;
        if (!summary->files++)
            summary->first_path = text_copy(import.path);
        summary->rows = capped_sum(summary->rows, import.rows);
        summary->has_regions |= profile->region_count > 0;
        names_add(&summary->formats, import.format);
    }
}

void imports_free(struct import_summary *summary)
{
    text_free(summary->first_path);
    names_free(&summary->formats);
}
