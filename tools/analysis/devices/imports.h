/* What `pmtap import` put into a recording. */
#ifndef PMTAP_ANALYSIS_IMPORTS_H
#define PMTAP_ANALYSIS_IMPORTS_H

#include "analysis/time/cover.h"
#include "reader/profile.h"

struct import {
    struct text path, format;
    uint64_t rows;
    struct stretch covered; /* outside it, the file says nothing of the devices */
};

/* False if the object is of another type. */
bool import_of(const struct profile_object *object, struct import *import);

/* Those of a run. */
struct import_summary {
    uint32_t standalone; /* processes that are nothing but an import */
    uint64_t files, rows;
    struct names formats;
    struct text first_path;
    bool has_regions;
};

void imports_add(struct import_summary *summary, const struct profile *profile);
void imports_free(struct import_summary *summary);

#endif
