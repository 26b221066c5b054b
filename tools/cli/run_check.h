/* What could spoil a run, found before it starts. Both return an exit status, and have reported
 * any failure. */
#ifndef PMTAP_CLI_RUN_CHECK_H
#define PMTAP_CLI_RUN_CHECK_H

#include <stdbool.h>

/* After pmtap_settings_apply. It also fails if a setting was found bad before. */
int run_check_backends(void);

/* Makes the directory, and proves that a file can be created in it. */
int run_check_output(const char *directory, bool *is_new);

#endif
