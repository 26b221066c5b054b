#include "cli/commands.h"

const struct command *const commands[] = {
    &run_command,    &report_command, &diff_command,         &export_command,
    &replay_command, &import_command, &recover_command,      &ceilings_command,
    &list_command,   &doctor_command, &check_plugin_command, NULL,
};
