/* Our own instance of PAPI. Nothing that the program does with its PAPI reaches it. */
#ifndef PMTAP_PAPI_LIBRARY_H
#define PMTAP_PAPI_LIBRARY_H

#include <papi.h>
#include <pmtap_plugin.h>
#include <stdbool.h>

enum { REASON_SIZE = 400 };

/* clang-format off */
#define PAPI_FUNCTIONS(X) \
    X(library_init) \
    X(thread_init) \
    X(unregister_thread) \
    X(strerror) \
    X(get_component_info) \
    X(disable_component) \
    X(event_name_to_code) \
    X(get_event_info) \
    X(enum_event) \
    X(enum_cmp_event) \
    X(create_eventset) \
    X(assign_eventset_component) \
    X(attach) \
    X(add_event) \
    X(start) \
    X(read) \
    X(stop) \
    X(cleanup_eventset) \
    X(destroy_eventset)
/* clang-format on */

struct library {
#define DECLARE(name) __typeof__(PAPI_##name) *(name);
    PAPI_FUNCTIONS(DECLARE)
#undef DECLARE
    int status; /* if negative, nothing may be called, and `reason` says why */
    char reason[REASON_SIZE];
};

/* Loads a new instance. Its components can be named, and are all still off. */
int pmtap_papi_load(struct library *papi, const pmtap_host *host);

/* Starts the components that have a bit in `wanted`. */
int pmtap_papi_initialize(struct library *papi, uint64_t wanted);

/* Whether any other PAPI is in the process, as far as the loader knows. No heap. */
bool pmtap_papi_is_in_program(void);

#endif
