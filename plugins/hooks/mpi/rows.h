/* Expands table.h. A row has a function's name in three spellings, its parameters in C as
 * (type, name)(type, name)..., and statements to run before the real call and after its success.
 *
 * The includer defines C_PARAMETER(type, name), HAS_MPI4 as 0 or 1, and
 *     C_WRAPPER(Name, (parameters), (arguments), is_poll, before, after)
 *     FORTRAN_WRAPPER(Name, name, NAME, (parameters), (arguments), is_poll, before, after) */

#define EXPORTED __attribute__((visibility("default")))

/* Two macros take turns along a sequence, and the one that is left over is pasted into nothing. */
#define FINISH(...) FINISH_(__VA_ARGS__)
#define FINISH_(...) __VA_ARGS__##_END
#define DECLARE_A(type, name) , C_PARAMETER(type, name) DECLARE_B
#define DECLARE_B(type, name) , C_PARAMETER(type, name) DECLARE_A
#define DECLARE_A_END
#define DECLARE_B_END
#define ADDRESS_A(type, name) , void *name ADDRESS_B
#define ADDRESS_B(type, name) , void *name ADDRESS_A
#define ADDRESS_A_END
#define ADDRESS_B_END
#define PASS_A(type, name) , name PASS_B
#define PASS_B(type, name) , name PASS_A
#define PASS_A_END
#define PASS_B_END
#define LIST(...) LIST_(__VA_ARGS__)
#define LIST_(nothing, ...) (__VA_ARGS__)

#define SPREAD(list) SPREAD_ list
#define SPREAD_(...) __VA_ARGS__

#define C_ROW(Name, parameters, is_poll, before, after)                                           \
    C_WRAPPER(Name, LIST(FINISH(DECLARE_A parameters)), LIST(FINISH(PASS_A parameters)), is_poll, \
              before, after)
#define FORTRAN_ROW(Name, name, NAME, parameters, is_poll, before, after)             \
    FORTRAN_WRAPPER(Name, name, NAME, LIST(FINISH(ADDRESS_A parameters), int *error), \
                    LIST(FINISH(PASS_A parameters), error), is_poll, before, after)

#define C_CALL(Name, parameters, before, after) C_ROW(Name, parameters, false, before, after)
#define FORTRAN_CALL(Name, name, NAME, parameters, before, after) \
    FORTRAN_ROW(Name, name, NAME, parameters, false, before, after)
#define CALL(Name, name, NAME, parameters, before, after) \
    C_CALL(Name, parameters, before, after)               \
    FORTRAN_CALL(Name, name, NAME, parameters, before, after)

/* Stays off the timeline unless it finds something. */
#define POLL(Name, name, NAME, parameters, before, after) \
    C_ROW(Name, parameters, true, before, after)          \
    FORTRAN_ROW(Name, name, NAME, parameters, true, before, after)

#define BARE_CALL(Name, name, NAME, before, after)    \
    C_WRAPPER(Name, (void), (), false, before, after) \
    FORTRAN_CALL(Name, name, NAME, , before, after)

/* Has one string, whose length Fortran passes last. */
#define TEXT_CALL(Name, name, NAME, parameters, after)                             \
    C_CALL(Name, parameters, , after)                                              \
    FORTRAN_WRAPPER(Name, name, NAME,                                              \
                    LIST(FINISH(ADDRESS_A parameters), int *error, size_t length), \
                    LIST(FINISH(PASS_A parameters), error, length), false, , after)

#if HAS_MPI4
#define MPI4(...) __VA_ARGS__
#else
#define MPI4(...)
#endif

/* What compilers other than GNU's make of a Fortran name. */
#define OTHER_SPELLINGS(name, NAME)                                                         \
    EXPORTED __typeof__(mpi_##name##_) mpi_##name __attribute__((alias("mpi_" #name "_"))), \
        mpi_##name##__ __attribute__((alias("mpi_" #name "_"))),                            \
        MPI_##NAME __attribute__((alias("mpi_" #name "_")));

#define COUNTED CALL
#define COUNT_TYPE int
#define OFFSET_TYPE int
#include "table.h"

/* MPI 4 has the counted rows a second time, with counts of 64 bits. Fortran gets to them through C.
 */
#if HAS_MPI4
#undef C_CALL
#undef FORTRAN_CALL
#undef POLL
#undef BARE_CALL
#undef TEXT_CALL
#undef COUNTED
#undef COUNT_TYPE
#undef OFFSET_TYPE
#define C_CALL(...)
#define FORTRAN_CALL(...)
#define POLL(...)
#define BARE_CALL(...)
#define TEXT_CALL(...)
#define COUNTED(Name, name, NAME, parameters, before, after) \
    C_ROW(Name##_c, parameters, false, before, after)
#define COUNT_TYPE MPI_Count
#define OFFSET_TYPE MPI_Aint
#include "table.h"
#endif
