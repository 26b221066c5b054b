/* For scope = process: the batches on each thread that exists when the main thread opens its first
 * region, with later threads as their heirs. Only the main thread calls these. No heap. */
#ifndef PMTAP_CPU_TEAM_H
#define PMTAP_CPU_TEAM_H

#include "plan.h"

#define TASK_DIRECTORY "/proc/self/task"

/* Returns 0, or an errno value and leaves nothing open; ENOTDIR if the threads cannot be listed. */
int pmtap_cpu_open_team(const struct plan *plan);
void pmtap_cpu_close_team(void);
void pmtap_cpu_turn_team(const struct plan *plan, unsigned turn);

/* pmtap_cpu_read_batches, summed. */
bool pmtap_cpu_read_team(const struct plan *plan, uint64_t *words);

#endif
