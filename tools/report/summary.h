/* The short report with which `pmtap run` ends. */
#ifndef PMTAP_REPORT_SUMMARY_H
#define PMTAP_REPORT_SUMMARY_H

#include <stdbool.h>
#include <stdio.h>

/* Covers the recordings below `directory` whose tree is `tree`. Returns false, and writes nothing,
 * if there are none. */
bool report_summary(FILE *out, const char *directory, const char *tree);

#endif
