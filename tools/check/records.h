/* Keeps what the plugin has described, and checks its records against that. */
#ifndef PMTAP_CHECK_RECORDS_H
#define PMTAP_CHECK_RECORDS_H

#include "pmtap_plugin.h"

#include <stdbool.h>

struct metric {
    char name[64];
    uint32_t type, kind, bits;
};

void records_forget(void);

/* Names, objects, metrics and tokens each have numbers of their own, so that a mix-up shows. */
pmtap_id records_name(const char *text, size_t length);
pmtap_id records_define(const char *type, const char *name, pmtap_id parent,
                        const pmtap_attribute *attributes);
pmtap_id records_add_metric(const pmtap_metric *metric);
uint64_t records_new_token(void);

/* Null for any other id. */
const struct metric *records_metric(pmtap_id id);

bool records_check(const pmtap_record *record);

/* Says what kinds of record could not be checked, for want of any. */
void records_tell_gaps(void);

#endif
