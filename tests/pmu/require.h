#ifndef PMTAP_PMU_REQUIRE_H
#define PMTAP_PMU_REQUIRE_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(1);
    }
}

#endif
