/* Exit statuses, and what the command says on stderr. */
#ifndef PMTAP_CONSOLE_SAY_H
#define PMTAP_CONSOLE_SAY_H

#include "reader/text.h"

#include <stdio.h>

enum { STATUS_OK, STATUS_FAILED, STATUS_MISUSE };

/* Print one line on stderr and return the status. Unsafe characters are escaped. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int cli_misuse(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

void cli_warn(const struct lines *warnings);

#endif
