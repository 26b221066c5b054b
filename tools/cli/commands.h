/* The subcommands. Each gets its own name as argv[0] and returns the exit status. */
#ifndef PMTAP_CLI_COMMANDS_H
#define PMTAP_CLI_COMMANDS_H

#include "cli/command.h"

extern const struct command report_command;

int command_run(int argc, char **argv);
int command_export(int argc, char **argv);
int command_replay(int argc, char **argv);
int command_import(int argc, char **argv);
int command_recover(int argc, char **argv);
int command_list(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_check_plugin(int argc, char **argv);

#endif
