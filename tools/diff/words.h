/* A settled diff in printable words, for the text and the page alike. The caller frees strings. */
#ifndef PMTAP_DIFF_WORDS_H
#define PMTAP_DIFF_WORDS_H

#include "diff/diff.h"

struct figure diff_figure(const struct diff *diff, double value);

/* With a sign; empty without both values. */
struct figure item_difference_figure(const struct diff *diff, const struct item *item);
struct figure item_percent_figure(const struct item *item);

/* A region's whole path, or a kernel's name, at most `width` wide. */
char *item_title(const struct diff *diff, const struct item *item, size_t width);

/* Such as "solve went from 1.00 s to 2.00 s (+100.0%, worse)". */
char *item_change_described(const struct diff *diff, const struct item *item);

/* How much a change matters, for ranking; 0 if there is none. */
double item_weight(const struct diff *diff, const struct item *item);

/* Up to `most` items that changed, the weightiest first, without a region whose change is mostly
 * that of one child. The caller frees the array. */
const struct item **leading_changes(const struct diff *diff, size_t most, size_t *count);

/* Its path, runs, ranks and command. */
char *side_described(const struct diff *diff, enum side side);

/* What the figures are. */
char *diff_legend(const struct diff *diff);

/* Replaces the end of a long list by a line that counts it, unless all is to be shown. */
void diff_limit_lines(const struct diff *diff, struct lines *lines);

struct lines diff_mismatches(const struct diff *diff);
struct lines diff_findings(const struct diff *diff);

/* The verdict in one sentence, and then what led to it. Empty without a gate. */
struct lines diff_gate_lines(const struct diff *diff);

#endif
