/* Which files of a directory make up one process's export. */
#ifndef PMTAP_IMPORT_SOURCE_FILES_H
#define PMTAP_IMPORT_SOURCE_FILES_H

#include "reader/text.h"

#define JOINED_PASSES "pmc_perf.csv"

enum files_kind {
    FILES_NONE,
    FILES_PASSES, /* each is of another run of the program */
    FILES_SLICES  /* they continue one another */
};

/* Adds the paths in order. A path that is no directory is its own only slice. */
enum files_kind source_files(const char *path, struct lines *files);

const char *base_name(const char *path);

#endif
