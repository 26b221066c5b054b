/* What the subcommands share: exit statuses, errors, options and output files. */
#ifndef PMTAP_CLI_CLI_H
#define PMTAP_CLI_CLI_H

#include "reader/text.h"

#include <getopt.h>
#include <stdio.h>

enum { STATUS_OK, STATUS_FAILED, STATUS_MISUSE };

/* Print one line on stderr and return the status. Unsafe characters are escaped. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
int cli_misuse(const char *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

void cli_warn(const struct lines *warnings);

/* getopt_long for a subcommand. `letters` starts with ":" or "+:". After reporting an unknown
 * option or a missing value, it returns '?'. */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options);

/* A file that is replaced only once all of it is written; or stdout, a pipe or a device. */
struct output {
    FILE *file;
    const char *path;
    char *target; /* where the path's links lead */
    char *temporary;
};

/* A null path or "-" means stdout. It refuses to replace a recording. Both return an exit status,
 * and have reported any failure. */
int output_open(struct output *output, const char *path);
int output_close(struct output *output);

/* Closes after a failure elsewhere, and leaves any earlier file as it was. */
void output_discard(struct output *output);

#endif
