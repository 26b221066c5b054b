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

/* Adds the paths in order. A path that is no directory is its own only slice. Warns of files
 * that are passed over, and may be no copies. */
enum files_kind source_files(const char *path, struct lines *files, struct lines *warnings);

const char *base_name(const char *path);
bool is_directory(const char *path);

#endif
