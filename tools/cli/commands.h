/* The commands of pmtap. */
#ifndef PMTAP_CLI_COMMANDS_H
#define PMTAP_CLI_COMMANDS_H

#include "cli/command.h"

extern const struct command run_command;
extern const struct command report_command;
extern const struct command diff_command;
extern const struct command export_command;
extern const struct command replay_command;
extern const struct command import_command;
extern const struct command recover_command;
extern const struct command ceilings_command;
extern const struct command list_command;
extern const struct command doctor_command;
extern const struct command check_plugin_command;

/* In the order in which they are listed, and ending with a null. */
extern const struct command *const commands[];

#endif
