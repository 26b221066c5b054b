/* The table of a diff's regions, or of its kernels and copies. */
#ifndef PMTAP_DIFF_SHEET_H
#define PMTAP_DIFF_SHEET_H

#include "diff/diff.h"

enum { SHEET_DIFFERENCE_COLUMN = 2 };

struct sheet {
    struct table table;
    const struct item **items; /* one for each row; null for the one that stands for the rest */
};

/* Keeps the `budget` rows that matter most, and the regions above them. */
struct sheet sheet_of(const struct diff *diff, const struct items *items, size_t budget,
                      struct names *notes);
void sheet_free(struct sheet *sheet);

#endif
