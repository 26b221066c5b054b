/* Which ranks belong together when their launcher gave no id. */
#ifndef PMTAP_READER_JOBS_H
#define PMTAP_READER_JOBS_H

#include "reader/recording.h"

struct job_place {
    size_t job;      /* the position of one of the job's recordings */
    bool is_guessed; /* its ranks might as well belong to several jobs */
};

bool needs_job(const struct recording *recording);

/* One place for each recording that needs a job. They must be oldest first, with their helpers
 * known. The caller frees the result. */
struct job_place *find_jobs(const struct recording *recordings, size_t count);

#endif
