#ifndef PMTAP_TESTS_MPI_CHECK_H
#define PMTAP_TESTS_MPI_CHECK_H

#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD

/* MPICH's MPI_STATUSES_IGNORE is an address that gcc takes for an array of no elements. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

#define CHECK(condition) check(condition, #condition, __LINE__)

static inline void check(int holds, const char *condition, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, condition);
        MPI_Abort(WORLD, 9);
    }
}

#endif
