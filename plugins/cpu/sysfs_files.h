/* Small files below the `sysfs` setting. No heap, no cancellation point, and hidden from I/O hooks.
 */
#ifndef PMTAP_CPU_SYSFS_FILES_H
#define PMTAP_CPU_SYSFS_FILES_H

#include "pmtap_plugin.h"
#include "small_file.h"

#include <stdbool.h>

#define PMU_DIRECTORY "bus/event_source/devices"

enum { SYSFS_TEXT_BYTES = 4096 };

/* These return a descriptor, or a negative errno value. */
int pmtap_cpu_open_sysfs(const pmtap_host *host, const char *directory);
int pmtap_cpu_open_below(int directory, const char *name);

/* These return 0 or an errno value. The text comes without the white space at its end. */
int pmtap_cpu_read_text(int directory, const char *name, char *text, size_t size);
int pmtap_cpu_read_number(int directory, const char *name, uint64_t *number);

/* What these and the node's counters have taken with read(). */
void pmtap_cpu_count_file_bytes(long bytes);
uint64_t pmtap_cpu_file_bytes(void);
void pmtap_cpu_forget_file_bytes(void);

/* These read from *text and move it on. A number is decimal, or hexadecimal after 0x. */
bool pmtap_cpu_take_number(const char **text, uint64_t *number);
/* One item of a list such as "0-7,32", with the comma after it. */
bool pmtap_cpu_take_range(const char **text, uint64_t *first, uint64_t *last);

/* A positive decimal such as "6.103515625e-5", whatever the locale. */
bool pmtap_cpu_parse_scale(const char *text, double *scale);

/* Where the "_3" of "uncore_imc_3" starts; the end of a name that has no such number. */
const char *pmtap_cpu_instance_suffix(const char *pmu);

/* Whether a file in a PMU's events/ only says something about an alias, as "energy-pkg.unit". */
bool pmtap_cpu_is_alias_note(const char *file);

#endif
