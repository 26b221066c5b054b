/* Whether an export belongs to a process, and where it lies among its devices and on its clock. */
#ifndef PMTAP_IMPORT_FIT_H
#define PMTAP_IMPORT_FIT_H

#include "analysis/time/cover.h"
#include "import/inputs.h"
#include "reader/profile.h"

struct fit {
    struct input *input;
    const struct profile_object *capture; /* null: the user named the export */
    int64_t shift_ns;
    pmtap_id *devices;      /* as in a source_target */
    bool has_stranger;      /* a device that may be one of the recording's */
    struct stretch stretch; /* of its rows, on the process's clock and within its life */
};

struct fits {
    struct fit *items;
    size_t count;
};

struct stretch life_of(const struct profile *profile);

/* Returns why the input cannot be added, as a printable sentence that the caller frees. */
char *fits_add(struct fits *fits, const struct profile *profile, struct input *input,
               const struct profile_object *capture);
void fits_free(struct fits *fits);

#endif
