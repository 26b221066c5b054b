/* Events that belong to no thread: memory traffic, energy and any other uncore event. One process
 * of a run samples them for its node. */
#ifndef PMTAP_CPU_NODE_H
#define PMTAP_CPU_NODE_H

#include "pmtap_plugin.h"

#include <stdbool.h>

struct node;

/* Whether this is a portable name such as "package-energy", or an event of an uncore PMU. Reads
 * no file for a name without a slash. */
bool pmtap_cpu_is_node_event(const pmtap_host *host, const char *name);

/* Whether it can count here. Tells nobody. */
int pmtap_cpu_node_try(const pmtap_host *host, const char *name);

/* For check. Rejects a bad name or interval, and warns of an event that cannot count here. A
 * message calls the event `label`. */
int pmtap_cpu_node_check(const pmtap_host *host, const char *name, const char *label);

/* For open, once for each such event; *node starts null. Describes the event's metric, as absent
 * and with a warning if it cannot count. */
void pmtap_cpu_node_add(const pmtap_host *host, struct node **node, const char *name,
                        const char *label);

/* The backend's callbacks, which need PMTAP_BACKEND_OWN_DESCRIPTORS. Each takes a null node too. */
bool pmtap_cpu_node_needs_thread(const struct node *node);
uint64_t pmtap_cpu_node_poll(struct node *node, uint64_t now_ns);
void pmtap_cpu_node_close(struct node *node);
void pmtap_cpu_node_forked(struct node *node);
uint64_t pmtap_cpu_node_bytes_read(void);

void pmtap_cpu_list_node(pmtap_offer offer, void *listener);
void pmtap_cpu_diagnose_node(const pmtap_host *host, pmtap_verdict tell, void *listener);

#endif
