/* C++ symbols as their authors wrote them. */
#ifndef PMTAP_ANALYSIS_DEMANGLE_H
#define PMTAP_ANALYSIS_DEMANGLE_H

#include "reader/text.h"

/* The symbol itself, unless a C++ runtime is installed and can demangle it. Any other result lasts
 * until the command exits. Of a symbol that is too long or cut, only the outer name is demangled,
 * as "name<...>". For one thread only. */
struct text demangled(struct text symbol);

#endif
