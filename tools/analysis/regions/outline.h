/* Chooses the rows of a comparison that are worth a line, and sums up the rest. */
#ifndef PMTAP_ANALYSIS_OUTLINE_H
#define PMTAP_ANALYSIS_OUTLINE_H

#include "analysis/regions/comparison.h"

struct outline_line {
    size_t row, depth; /* the whole process is at depth 0, and so is a root that the user chose */
    size_t folded;     /* if not 0, the line stands for that many siblings, and has no row */
    double time_ns, self_ns, longest_ns; /* their sums, and the longest on any member */
};

struct outline {
    struct outline_line *lines;
    size_t count;
};

/* Keeps all that took more than `share` of the longest time on some member, and the next longest up
 * to `budget` rows; of a long tail of small rows, only a few. With `hides_calls`, a
 * library's calls get no line, unless regions ran inside them. The caller frees the lines. */
struct outline outline_of(const struct comparison *comparison, const struct dictionary *dictionary,
                          size_t budget, double share, bool hides_calls);

#endif
