/* Output files: whole or not at all, and never over a recording. */
#ifndef PMTAP_CONSOLE_OUTPUT_H
#define PMTAP_CONSOLE_OUTPUT_H

#include "console/say.h"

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

/* First in a program: keeps its files from taking the place of a closed stdout or stderr. Those
 * still refuse writes, and a program that is started finds them closed. */
void output_hold_standard(void);

/* Last in a program: `status`, or a reported failure if stdout did not take all. */
int output_finish(int status);

#endif
