#include "fortran.h"

#include "loaded.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

_Static_assert(_Generic((MPI_Fint)0, int
                        : true, default
                        : false),
               "Fortran's counts and indices are read as int");

struct binding fortran_bindings[BINDING_COUNT];

static void find_constants(void)
{
    struct binding *mpif = &fortran_bindings[BINDING_MPIF], *f08 = &fortran_bindings[BINDING_F08];
#ifdef OPEN_MPI
    mpif->in_place = loaded_fortran_symbol(loaded_variable, "mpi_fortran_in_place");
#else
    /* MPICH learns the addresses of its constants no sooner than it has to. */
    void (*learn)(void);
    *(void **)&learn = loaded_fortran_symbol(loaded_symbol, "mpirinitf");
    if (learn)
        learn();
    void *const *in_place = loaded_variable("MPIR_F_MPI_IN_PLACE");
    mpif->in_place = in_place ? *in_place : NULL;
#endif
    mpif->language = (struct language){true, 1, MPI_F_STATUS_IGNORE, MPI_F_STATUSES_IGNORE};
    *f08 = *mpif;
#ifndef OPEN_MPI
    f08->language = (struct language){true, 1, MPI_F08_STATUS_IGNORE, MPI_F08_STATUSES_IGNORE};
#endif
}

static void *find_function(const char *name, bool is_f08)
{
    char symbol[LOADED_NAME_SIZE];
    snprintf(symbol, sizeof symbol, "pmpi_%s%s", name, is_f08 ? "_f08" : "");
    void *function = loaded_fortran_symbol(loaded_symbol, symbol);
    snprintf(symbol, sizeof symbol, "pmpir_%s_f08_", name); /* as MPICH has it */
    return function || !is_f08 ? function : loaded_symbol(symbol);
}

/* Where MPICH 4.0 has mpi_f08 count requests from 0, a request that needs no waiting shows it. */
static void find_first_index(void)
{
    void (*wait_any)(MPI_Fint * count, MPI_Fint * requests, MPI_Fint * index, void *,
                     MPI_Fint *error);
    MPI_Request request;
    MPI_Status status;
    if (!(*(void **)&wait_any = find_function("waitany", true)))
        return;
    PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &request);
    MPI_Fint count = 1, handle = PMPI_Request_c2f(request), index = 1, error;
    wait_any(&count, &handle, &index, &status, &error);
    fortran_bindings[BINDING_F08].language.first_index = index != 0;
}

void *fortran_real(struct fortran_function *function, struct binding *binding)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT, once_for_indices = PTHREAD_ONCE_INIT;
    void *real = function->real[binding - fortran_bindings];
    if (real)
        return real;
    int saved_errno = errno;
    pthread_once(&once, find_constants);
    bool is_f08 = binding == &fortran_bindings[BINDING_F08];
    if (is_f08 && (strstr(function->stem, "any") || strstr(function->stem, "some")))
        pthread_once(&once_for_indices, find_first_index);
    real = find_function(function->stem, is_f08);
    if (!real)
        loaded_complain("%s fails: no shared library has the Fortran function pmpi_%s",
                        function->recorded.name, function->stem);
    errno = saved_errno;
    function->real[binding - fortran_bindings] = real;
    return real;
}
