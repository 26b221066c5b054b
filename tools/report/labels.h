/* Short labels for kernels, whose C++ names can run to thousands of bytes. */
#ifndef PMTAP_REPORT_LABELS_H
#define PMTAP_REPORT_LABELS_H

#include "report/page.h"

/* For each name a printable label of at most `width` columns, and unlike those of the others. The
 * caller frees them. */
struct lines kernel_labels(const struct text *names, size_t count, size_t width);

#endif
