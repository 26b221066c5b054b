/* Short labels for kernels, whose C++ names can run to thousands of bytes. */
#ifndef PMTAP_EXPORT_REPORT_LABELS_H
#define PMTAP_EXPORT_REPORT_LABELS_H

#include "export/report_page.h"

/* For each name a printable label of at most `width` columns, and unlike those of the others. The
 * caller frees them. */
struct lines kernel_labels(const struct text *names, size_t count, size_t width);

#endif
