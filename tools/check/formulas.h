/* Checks a "formula" object, which the core stores unread and a report could only leave out. */
#ifndef PMTAP_CHECK_FORMULAS_H
#define PMTAP_CHECK_FORMULAS_H

#include <pmtap_plugin.h>

void check_formula(const char *title, const pmtap_attribute *attributes);

#endif
