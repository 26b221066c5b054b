/* Recovery for the commands that read recordings. */
#ifndef PMTAP_RECOVER_RECOVERED_H
#define PMTAP_RECOVER_RECOVERED_H

#include "reader/catalog.h"

/* As catalog_open, but first recovers what dead processes left of these recordings. Whatever
 * stands in the way becomes a warning. */
bool catalog_open_recovered(struct catalog *catalog, char *const *paths, size_t path_count);

#endif
