/* Binds msPTI. */
#ifndef PMTAP_ASCEND_MSPTI_H
#define PMTAP_ASCEND_MSPTI_H

#include "mspti_api.h"
#include "problem.h"

#define MSPTI_LIBRARY "libmspti.so"

extern struct mspti_functions {
#define DECLARE(name, ...) uint32_t (*name)(__VA_ARGS__);
    MSPTI_FUNCTIONS(DECLARE)
#undef DECLARE
} mspti;

bool mspti_load(const pmtap_host *host, struct problem *problem);

/* Of the library that is loaded. */
const char *mspti_path(void);

/* Whether `result` is success. */
bool mspti_accepts(uint32_t result, const char *call, struct problem *problem);

#define MSPTI_CALL(problem, name, ...) mspti_accepts(mspti.name(__VA_ARGS__), #name, problem)

#endif
