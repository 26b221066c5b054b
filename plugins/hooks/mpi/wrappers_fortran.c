/* MPI's functions as Fortran calls them. Each goes on to MPI's own Fortran function, so arguments
 * are only looked at, never converted for it. */
#include "collectives.h"
#include "communicators.h"
#include "completion.h"
#include "fortran.h"
#include "messages.h"
#include "world.h"

#define INT(address) (*(const MPI_Fint *)(address))
#define INT_AT INT
#define TYPE(address) PMPI_Type_f2c(INT(address))
#define COMM(address) PMPI_Comm_f2c(INT(address))
#define COMM_AT COMM
#define FILE_OF(address) PMPI_File_f2c(INT(address))
#define FILE_AT FILE_OF
#define WINDOW_OF(address) PMPI_Win_f2c(INT(address))
#define WINDOW_AT WINDOW_OF
#define IS_IN_PLACE(buffer) ((buffer) == binding->in_place)
#define IS_NO_OP(address) (PMPI_Op_f2c(INT(address)) == MPI_NO_OP)

#define HAS_MPI4 (MPI_VERSION >= 4)
#define C_WRAPPER(...)
#define FORTRAN_WRAPPER(Name, name, NAME, parameters, arguments, is_poll, before, after)   \
    static void wrap_##name(SPREAD(parameters), struct binding *binding)                   \
    {                                                                                      \
        static struct fortran_function function = {.recorded = {"MPI_" #Name, is_poll, 0}, \
                                                   .stem = #name};                         \
        struct call call;                                                                  \
        int unwanted_error;                                                                \
        void (*real)(SPREAD(parameters));                                                  \
        error = error ? error : &unwanted_error;                                           \
        if (!(*(void **)&real = fortran_real(&function, binding))) {                       \
            *error = MPI_ERR_INTERN;                                                       \
        } else if (!call_open(&call, &function.recorded, &binding->language)) {            \
            real arguments;                                                                \
        } else {                                                                           \
            before;                                                                        \
            real arguments;                                                                \
            if (call_returns(&call, *error)) {                                             \
                after;                                                                     \
            }                                                                              \
            call_close(&call);                                                             \
        }                                                                                  \
    }                                                                                      \
    EXPORTED void mpi_##name##_ parameters                                                 \
    {                                                                                      \
        wrap_##name(SPREAD(arguments), &fortran_bindings[BINDING_MPIF]);                   \
    }                                                                                      \
    EXPORTED void mpi_##name##_f08_ parameters                                             \
    {                                                                                      \
        wrap_##name(SPREAD(arguments), &fortran_bindings[BINDING_F08]);                    \
    }                                                                                      \
    OTHER_SPELLINGS(name, NAME)

#include "rows.h"
