/* Backends, their options and devices, and the names that the options take. */
#ifndef PMTAP_INSPECT_LIST_H
#define PMTAP_INSPECT_LIST_H

#include "inspect/inspection.h"

/* Asks every backend. Returns an exit status, and has reported bad settings. */
int list_ask(struct inspection *inspection);

/* A null pattern matches all. */
void list_text(FILE *out, const struct inspection *inspection, const char *pattern);
void list_json(FILE *out, const struct inspection *inspection, const char *pattern);

#endif
