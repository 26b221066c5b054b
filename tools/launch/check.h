/* Finds before a run starts whether its output would be lost. */
#ifndef PMTAP_LAUNCH_CHECK_H
#define PMTAP_LAUNCH_CHECK_H

#include <stdbool.h>

#define NOT_STARTED "; the program was not started"

/* Makes the directory, and proves that a file can be created in it. Returns an exit status, and has
 * reported any failure. */
int run_check_output(const char *directory, bool *is_new);

/* Returns 0 or an errno value, and leaves no file. */
int try_creating_file(const char *directory);

#endif
