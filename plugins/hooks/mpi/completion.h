/* The calls that wait for requests, test them, or give them up. */
#ifndef PMTAP_MPI_COMPLETION_H
#define PMTAP_MPI_COMPLETION_H

#include "requests.h"

/* Before the real call, which overwrites the handles. Returns the statuses to give it: one, or one
 * for each request. */
void *completion_claim(struct call *call, const void *requests, int count, void *statuses,
                       bool has_many_statuses);

/* After it. A count or an index may be MPI_UNDEFINED. */
void completion_all(struct call *call, bool is_complete);
void completion_some(struct call *call, int count, const int *indices);

/* Returns what the call has claimed and borrowed. */
void completion_let_go(struct call *call);

/* Before MPI_Cancel. */
void completion_cancel(const struct call *call, const void *request);

/* Before and after MPI_Request_free. */
void completion_look_last(struct call *call, const void *request);
void completion_free(struct call *call);

/* For the read from a file that `call` starts. */
void completion_expect_bytes(struct call *call);

#endif
