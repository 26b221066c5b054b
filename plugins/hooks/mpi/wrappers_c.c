/* MPI's functions as C and C++ call them. */
#include "collectives.h"
#include "communicators.h"
#include "completion.h"
#include "messages.h"
#include "world.h"

static const struct language c = {.ignored_status = MPI_STATUS_IGNORE,
                                  .ignored_statuses = MPI_STATUSES_IGNORE};

#define INT(value) (value)
#define INT_AT(address) (*(address))
#define TYPE(handle) (handle)
#define COMM(handle) (handle)
#define COMM_AT(address) ((address) ? *(address) : MPI_COMM_NULL)
#define FILE_OF(handle) (handle)
#define FILE_AT(address) ((address) ? *(address) : MPI_FILE_NULL)
#define WINDOW_OF(handle) (handle)
#define WINDOW_AT(address) ((address) ? *(address) : MPI_WIN_NULL)
#define IS_IN_PLACE(buffer) ((buffer) == MPI_IN_PLACE)
#define IS_NO_OP(handle) ((handle) == MPI_NO_OP)

#define HAS_MPI4 (MPI_VERSION >= 4)
#define C_PARAMETER(type, name) type name
#define FORTRAN_WRAPPER(...)
#define C_WRAPPER(Name, parameters, arguments, is_poll, before, after) \
    static int wrap_##Name parameters                                  \
    {                                                                  \
        static struct function function = {"MPI_" #Name, is_poll, 0};  \
        struct call call;                                              \
        if (!call_open(&call, &function, &c))                          \
            return PMPI_##Name arguments;                              \
        before;                                                        \
        if (call_returns(&call, PMPI_##Name arguments)) {              \
            after;                                                     \
        }                                                              \
        return call_close(&call);                                      \
    }                                                                  \
    EXPORTED __typeof__(PMPI_##Name) MPI_##Name __attribute__((alias("wrap_" #Name)));

#include "rows.h"
