/* The setting `metrics` of a device backend: counters by the vendor's names. */
#ifndef PMTAP_COMMON_METRIC_NAMES_H
#define PMTAP_COMMON_METRIC_NAMES_H

#include <pmtap_plugin.h>
#include <stdbool.h>

#define NAME_SEPARATORS ", \t"

enum { METRIC_NAME_LIMIT = 64 };

/* It points into itself. */
struct metric_names {
    unsigned count;
    const char *names[METRIC_NAME_LIMIT];
    char text[8192];
};

/* Rejects a list that does not fit, and then returns false. */
bool metric_names_read(struct metric_names *list, const pmtap_host *host);

#endif
