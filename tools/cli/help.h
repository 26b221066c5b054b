/* What --help shows, from a command's table. */
#ifndef PMTAP_CLI_HELP_H
#define PMTAP_CLI_HELP_H

#include "cli/command.h"

enum { LAST_STATUS = 255 };

/* Which every command has. */
extern const struct command_option help_option;

/* The first steps with pmtap, for its own help. */
extern const struct command_example help_first_steps[];

void help_print_overview(FILE *out, const struct command *const *commands);
void help_print(FILE *out, const struct command *command);

/* All that is said of an option. The caller frees it. */
char *help_of_option(const struct command_option *option);

/* Null for a status that the command does not return. */
const char *help_of_status(const struct command *command, int status);

/* As "a (the default), b or c". The caller frees it. */
char *help_choices(const char *const *choices, bool marks_default);

#endif
