/* The derived metrics that backends define. */
#ifndef PMTAP_ANALYSIS_FORMULAS_H
#define PMTAP_ANALYSIS_FORMULAS_H

#include "analysis/regions/totals.h"

/* Adds a process's formulas to the dictionary, with the reasons why it lacks metrics. Returns their
 * numbers, which the caller frees. */
uint32_t *formulas_of_process(const struct profile *profile, struct dictionary *dictionary,
                              size_t *count);

/* Returns false if the row knows no metric of that source. */
typedef bool input_finder(const void *row, uint32_t source, struct reading *reading);

/* `ns` is the row's duration, or 0 if that is unknown. */
struct reading formula_reading(const struct formula *formula, const struct dictionary *dictionary,
                               input_finder *find, const void *row, double ns);

/* For a region of a process, or the mean of one over the members of a run that have its inputs. */
struct reading formula_in_region(const struct formula *formula, const struct dictionary *dictionary,
                                 const struct row *row);

enum formula_place { IN_REGIONS, IN_KERNELS };

/* Whether any of its inputs was measured there. */
bool formula_applies(const struct formula *formula, const struct dictionary *dictionary,
                     enum formula_place place);

bool formula_is_of_device(const struct formula *formula, const struct dictionary *dictionary);

/* Whether all of its inputs are a node's. */
bool formula_is_of_node(const struct formula *formula, const struct dictionary *dictionary);

/* Whether some formula takes that source, or that metric. */
bool source_is_input(const struct dictionary *dictionary, uint32_t source);
bool metric_is_input(const struct dictionary *dictionary, uint32_t metric);

/* The name of the group of a formula that takes that source, or 0. */
uint32_t source_group(const struct dictionary *dictionary, uint32_t source);

#endif
