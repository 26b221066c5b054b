/* The catalog: every name, property, message, metric, object and column, under one id each.
 * It only grows, takes no lock, and holds nothing twice. The process keeps it in private memory,
 * so that ids outlive a fork, and mirrors it into the arena for the drain and for recovery. */
#ifndef PMTAP_CATALOG_H
#define PMTAP_CATALOG_H

#include "format.h"
#include "pmtap.h"
#include "sync.h"

struct pmtap_entry {
    uint32_t hash;
    uint16_t length;
    uint8_t kind;      /* the profile record that it becomes */
    uint8_t is_unsaid; /* a message that is still owed to stderr */
    uint8_t bytes[];   /* that record's fields after the id, and a terminator */
};

/* Leads the bytes of a metric, and stays out of the file. */
struct pmtap_metric_facts {
    double scale;
    pmtap_id name, enabled, running;
    uint8_t type, kind, bits, is_estimated;
};

/* One copy of the entries. */
struct pmtap_shelf {
    uint32_t *offsets; /* by id, into `text`; 0: no entry */
    uint8_t *text;
    uint32_t id_limit, text_size;
};

/* The ids and bytes that a catalog for so many names has. */
uint32_t pmtap_catalog_id_limit(uint32_t max_names);
uint32_t pmtap_catalog_text_size(uint32_t max_names);

/* Null unless the id has a whole entry. The shelf may be a dead process's. */
const struct pmtap_entry *pmtap_shelf_entry(const struct pmtap_shelf *shelf, pmtap_id id);

/* Before start-up there is a small static catalog. This moves to a new one that keeps the ids,
 * and has room for at least the names so far. No other thread may be using the catalog. */
bool pmtap_catalog_renew(uint32_t *max_names);

/* Drops all but the names, and the mirror: what a child or a new start must not inherit. */
void pmtap_catalog_forget(void);

void pmtap_catalog_mirror(const struct pmtap_shelf *mirror);

/* The id of those bytes, or 0 if there is no room. Only a new entry takes `is_unsaid`. */
pmtap_id pmtap_catalog_add(enum pmtap_profile_record kind, const void *bytes, size_t length,
                           bool is_unsaid);

/* The id of a name, cut to PMTAP_NAME_MAX; that of (other) if there is no room. */
pmtap_id pmtap_catalog_name(const char *text, size_t length);

/* The id of a name that is already there, or 0. `length` is at most PMTAP_NAME_MAX. */
pmtap_id pmtap_catalog_find(const char *text, size_t length);

/* Null unless the id has an entry of that kind. */
struct pmtap_entry *pmtap_catalog_entry(pmtap_id id, enum pmtap_profile_record kind);
const struct pmtap_metric_facts *pmtap_catalog_metric(pmtap_id id);

/* All ids so far are below this. */
pmtap_id pmtap_catalog_end(void);

void pmtap_add_property(const char *prefix, const char *key, const char *value, size_t length);

#endif
