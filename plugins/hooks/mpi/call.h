/* One MPI call of the program, from its wrapper's begin to its end. */
#ifndef PMTAP_MPI_CALL_H
#define PMTAP_MPI_CALL_H

#include <mpi.h>
#include <pmtap_hook.h>
#include <stdbool.h>

/* A handle is an integer in one MPI and an address in another. */
#define KEY(handle) ((uintptr_t)(handle))

enum { CALL_MESSAGES = 16, CALL_STATUSES = 32 };

struct language {
    bool is_fortran;
    int first_index;
    const void *ignored_status, *ignored_statuses;
};

struct function {
    const char *name;
    bool is_poll;
    _Atomic pmtap_id region;
};

struct call {
    pmtap_hook_call record;
    const struct language *language;
    uint64_t began; /* 0 if nothing is being recorded */
    int error;
    bool is_vain;       /* a poll that has found nothing so far */
    bool is_probe;      /* its time is waiting for the receive that follows */
    bool is_persistent; /* it only prepares its collective */
    bool has_requests;  /* any that is not null */
    const void
        *request;   /* where the program has the request that this starts, or those it awaits */
    void *statuses; /* null if MPI gives none */
    struct request *claimed;
    struct channel *held;
    struct spare_statuses *borrowed;
    pmtap_message messages[CALL_MESSAGES];
    MPI_Status own_statuses[CALL_STATUSES];
};

/* False within another MPI call, whose business this one is. */
bool call_open(struct call *call, struct function *function, const struct language *language);

/* Whether MPI has carried the call out, if with a message cut short. From here to call_close, the
 * tables are this thread's. */
bool call_returns(struct call *call, int error);

/* Returns the call's error. */
int call_close(struct call *call);

/* Returns `has_found`, and puts a poll on the timeline if so. */
bool call_finds(struct call *call, bool has_found);

/* Adds a message to the record, for the caller to fill in: a copy of fresh stores would stall. */
pmtap_message *call_add(struct call *call, uint64_t kind, uint64_t flags, uint64_t bytes);

/* For the tables before the real call. They do nothing once call_set_threaded has said so. */
void call_lock(void);
void call_unlock(void);

/* Within a call that has returned. */
void call_set_threaded(bool is_threaded);

/* What to give MPI for a status that the program may not want. */
void *call_keep_status(struct call *call, void *status);

/* May return `converted`. */
const MPI_Status *call_status_at(const struct call *call, int index, MPI_Status *converted);
uint64_t call_status_bytes(const struct call *call);

static inline MPI_Request call_request_at(const struct call *call, const void *requests, int index)
{
    return call->language->is_fortran ? PMPI_Request_f2c(((const MPI_Fint *)requests)[index])
                                      : ((const MPI_Request *)requests)[index];
}

uint64_t bytes_of(MPI_Count count, MPI_Datatype type);
uint64_t bytes_in_status(const MPI_Status *status);

#endif
