/* Writes the file that joins exports to a recording: its profile with their totals, and their
 * timeline. */
#ifndef PMTAP_IMPORT_JOINED_FILE_H
#define PMTAP_IMPORT_JOINED_FILE_H

#include "import/fit.h"
#include "reader/recording.h"

struct joined_file {
    const struct recording *recording; /* without an earlier join */
    const struct profile *profile;
    const struct fits *fits;
    size_t missing; /* captures or exports that could not be joined */
};

/* For a publication. */
char *joined_file_write(void *self, int descriptor);

#endif
