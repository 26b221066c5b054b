/* Reads where the functions of an executable or a library lie, from the files of this machine. */
#ifndef PMTAP_ANALYSIS_MODULE_FILE_H
#define PMTAP_ANALYSIS_MODULE_FILE_H

#include "reader/map.h"

#define VDSO_PATH "[vdso]"

/* Addresses are those of the file, wherever it was loaded. */
struct module_file {
    struct module_symbol {
        uint64_t address, size;
        uint32_t name;
        uint32_t obscurity; /* of several names for one address, the least obscure counts */
    } * symbols;            /* by address */
    size_t symbol_count;
    struct names names;
    uint64_t *entries; /* of all functions that can be unwound, with or without a name; in order */
    size_t entry_count;
    const char *trouble; /* null, or why nothing was read; it follows the path in a sentence */
};

/* Reads no file but the one that was recorded: that with `build_id`, in hexadecimal; or, where that
 * is empty, that with `stamp`, which is its size, a space, and its mtime in ns. */
struct module_file module_file_read(const char *path, const char *build_id, const char *stamp);

#endif
