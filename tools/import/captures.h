/* Finds the vendor's captures that a recording names, wherever the run directory is now. */
#ifndef PMTAP_IMPORT_CAPTURES_H
#define PMTAP_IMPORT_CAPTURES_H

#include "import/inputs.h"
#include "reader/profile.h"

bool is_capture(const struct profile_object *object);

/* Adds its exports to the inputs, and says in the outcome what is in the way of any. `directory` is
 * the recording's. */
void capture_open(const struct profile_object *capture, const char *directory,
                  const struct source_options *options, struct inputs *inputs,
                  struct import_outcome *outcome);

/* Whether it was made on that device. An unnumbered one gets the number of its only device. */
bool capture_has_device(const struct profile_object *capture, uint32_t *number);

/* How far the wall clock was ahead of the process's, if the capture says. */
bool capture_lead(const struct profile_object *capture, int64_t *lead_ns);

#endif
