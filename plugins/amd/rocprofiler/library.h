/* Finds rocprofiler-sdk, and explains its errors. It is never unloaded. */
#ifndef PMTAP_AMD_LIBRARY_H
#define PMTAP_AMD_LIBRARY_H

#include "api.h"
#include "problem.h"

extern struct sdk {
#define MEMBER(name, ...) int (*(name))(__VA_ARGS__);
    SDK_FUNCTIONS(MEMBER)
#undef MEMBER
    const char *(*get_status_string)(int status);
    const char *path;
    uint32_t minor;
} sdk;

/* The copy that the process has, else `path` if it is not empty, else the first that is found. */
bool library_load(const char *path, struct problem *problem);

/* The same by the settings, but only where there is a driver that this process may use. */
bool library_load_for_devices(const pmtap_host *host, struct problem *problem);

bool library_reaches_driver(const pmtap_host *host, struct problem *problem);
bool library_accepts(uint32_t major, uint32_t minor, struct problem *problem);

bool sdk_succeeds(int status, const char *function, struct problem *problem);
#define SDK_CALL(problem, name, ...) sdk_succeeds(sdk.name(__VA_ARGS__), #name, problem)

#endif
