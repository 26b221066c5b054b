/* Works out one point of a roofline. */
#ifndef PMTAP_ANALYSIS_ROOFLINE_POINT_H
#define PMTAP_ANALYSIS_ROOFLINE_POINT_H

#include "analysis/roofline/roofline.h"

#define NO_CEILINGS_REASON "this CPU's ceilings are unknown"

/* As uncertain as the worse of the two that it comes from. */
struct reading reading_derived(long double value, struct reading first, struct reading second);

/* With every figure absent. */
struct roofline_point point_start(enum roofline_subject subject, bool is_on_device);

/* Takes the formulas that have a role. Of several precisions, that which is nearest to its peak
 * stands for the point. */
void point_take_formulas(struct roofline_point *point, const struct dictionary *dictionary,
                         formula_finder *find, const void *subject);

/* Gives the sides that have no peak those of the CPU. With `may_be_cached`, the bytes are not known
 * to come from memory. `doubt` is why the number of cores may be wrong, or null. */
void point_take_ceilings(struct roofline_point *point, const struct ceilings *ceilings,
                         bool may_be_cached, const char *doubt);

/* Derives the rest from the rates and peaks. Returns false if that says nothing but a rate. */
bool point_settle(struct roofline_point *point);

#endif
