/* MPI's own Fortran functions and constants. A C program does not link them, so they are looked up.
 */
#ifndef PMTAP_MPI_FORTRAN_H
#define PMTAP_MPI_FORTRAN_H

#include "call.h"

enum { BINDING_MPIF, BINDING_F08, BINDING_COUNT }; /* `use mpi` calls what mpif.h does */

struct binding {
    struct language language;
    const void *in_place;
};

extern struct binding fortran_bindings[BINDING_COUNT];

struct fortran_function {
    struct function recorded;
    const char *stem; /* such as "send" */
    void *_Atomic real[BINDING_COUNT];
};

/* The function of the profiling interface, with `binding` filled in; or null, with a complaint. */
void *fortran_real(struct fortran_function *function, struct binding *binding);

#endif
