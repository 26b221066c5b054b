/* What --help shows, from a command's table. */
#ifndef PMTAP_CLI_HELP_H
#define PMTAP_CLI_HELP_H

#include "cli/command.h"

/* Which every command has. */
extern const struct command_option help_option;

void help_print(FILE *out, const struct command *command);

/* As "a (the default), b or c". The caller frees it. */
char *help_choices(const char *const *choices, bool marks_default);

#endif
