/* Command lines that are printable, and safe to paste into a shell. */
#ifndef PMTAP_REPORT_COMMAND_H
#define PMTAP_REPORT_COMMAND_H

#include "reader/text.h"

/* Extends a string from string_format, with a space first unless it is empty. */
void append_shell_word(char **command, struct text word);

/* The same for a path, which must not read as an option. */
void append_shell_path(char **command, const char *path);

#endif
