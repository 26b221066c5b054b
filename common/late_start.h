/* When a preloaded hook starts the recorder. That costs as much as ten empty programs, so a process
 * that `pmtap run` did not start itself waits until it has shown that it is no short command. */
#ifndef PMTAP_COMMON_LATE_START_H
#define PMTAP_COMMON_LATE_START_H

#include <stdbool.h>
#include <stdint.h>

/* The pid of `pmtap run`, and the setting `short_commands`. */
#define LATE_START_PARENT "PMTAP_RUNNER"
#define LATE_START_SETTING "PMTAP_SHORT_COMMANDS"

/* A process of this age is no short command. */
#define LATE_START_NS UINT64_C(100000000)

/* Whether the user wants every process recorded, whatever that costs. */
bool late_start_is_waived(void);
bool late_start_is_waived_by(const char *value); /* of the setting, or null */

/* Whether this process should wait. Ask early, while it has its first parent and environment. */
bool late_start_applies(void);

#endif
