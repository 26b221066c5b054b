/* A run's calls of hooked libraries, such as MPI, by name. All but waiting is in the totals.
 * Those of the io hook are left to io_totals.h. */
#ifndef PMTAP_ANALYSIS_LIBRARY_CALLS_H
#define PMTAP_ANALYSIS_LIBRARY_CALLS_H

#include "analysis/survey.h"

/* Sums are over all members, threads and paths. Names are numbers in the run's dictionary. */
struct library_call {
    uint32_t library, name;
    uint64_t calls, time_ns, bytes_out, bytes_in;
    uint64_t waiting_ns; /* as the survey's communication has it */
    uint32_t caller;     /* the name of the region in which it took longest; 0: outside regions */
    uint64_t caller_ns;
};

struct library_calls {
    struct library_call *items; /* by library, the longest first */
    size_t count;
    uint32_t members;  /* that a mean is over: all ranks, and other processes that made calls */
    const char *doubt; /* why the sums may be too low, or null */
};

/* Of the selected paths. The survey is finished, and has its tree. The caller frees the items. */
struct library_calls library_calls_of(const struct survey *survey);

/* Why the sums of any library's calls may be too low, or null. */
const char *doubt_of_calls(const uint64_t losses[PMTAP_LOSS_KINDS]);

/* Whether the run has calls of a library other than io. */
bool run_communicates(const struct dictionary *dictionary);

/* The library of all the run's calls, 0 without any, or else SEVERAL_LIBRARIES. */
#define SEVERAL_LIBRARIES UINT32_MAX
uint32_t library_of_run(const struct dictionary *dictionary);

#endif
