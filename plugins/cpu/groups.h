/* The `groups` setting: loads each group, and chooses among the alternatives for its events. */
#ifndef PMTAP_CPU_GROUPS_H
#define PMTAP_CPU_GROUPS_H

#include "events.h"
#include "group.h"

enum { MAX_GROUPS = 16 };

struct groups {
    unsigned count;
    struct chosen_group {
        struct group file;                 /* its `absent` may be set */
        uint8_t events[GROUP_EVENT_LIMIT]; /* for each of the file's, the index in the list */
    } * items[MAX_GROUPS];
};

/* Adds their events and bundles to the list, which then points into `groups`. Rejects and leaves
 * out each bad group, and returns PMTAP_E_CONFIG if there was one. No heap without groups. */
int pmtap_cpu_load_groups(const pmtap_host *host, struct groups *groups, struct event_list *list);
void pmtap_cpu_free_groups(struct groups *groups);

event_set pmtap_cpu_inputs_of(const struct chosen_group *group,
                              const struct group_formula *formula);

/* Appends " for the group memory" to `text`, or the like, if any group needs one of `events`. */
void pmtap_cpu_name_groups(const struct groups *groups, event_set events, char *text, size_t size);

bool pmtap_cpu_is_group(const pmtap_host *host, const char *name);
void pmtap_cpu_list_groups(const pmtap_host *host, pmtap_offer offer, void *listener);

#endif
