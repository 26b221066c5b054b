#include "mspti.h"

#include "library.h"

#include <dlfcn.h>

struct mspti_functions mspti;

/* Without that library, merely loading msPTI aborts the process. */
#define NEEDED "libprofapi.so"

bool mspti_load(const pmtap_host *host, struct problem *problem)
{
    if (!library_is_in_environment(NEEDED))
        return problem_set(problem, PMTAP_E_ABSENT, INSTALL_CANN,
                           "no CANN toolkit was found (msPTI cannot load " NEEDED ")");
    void *library = library_of_toolkit(MSPTI_LIBRARY, host->option(host, "mspti"), problem);
#define SYMBOL(name, ...) {"mspti" #name, &mspti.name},
    static const struct symbol symbols[] = {MSPTI_FUNCTIONS(SYMBOL){0}};
#undef SYMBOL
    return library && library_bind(library, MSPTI_LIBRARY, symbols, problem);
}

const char *mspti_path(void)
{
    Dl_info place;
    return dladdr(*(void **)&mspti.Subscribe, &place) ? place.dli_fname : MSPTI_LIBRARY;
}

bool mspti_accepts(uint32_t result, const char *call, struct problem *problem)
{
    switch (result) {
    case MSPTI_OK:
        return true;
    case MSPTI_E_SUBSCRIBED:
        return problem_set(problem, PMTAP_E_BUSY, "turn it off, or ascend.activity",
                           "another profiler in the process has msPTI");
    case MSPTI_E_NO_PRELOAD:
        return problem_set(problem, PMTAP_E_UNSUPPORTED, "start the program with `pmtap run`",
                           MSPTI_LIBRARY " is not in LD_PRELOAD");
    default:
        return problem_set(problem, PMTAP_E_FAILED, "see CANN's log, in ~/ascend/log",
                           "mspti%s failed with %u", call, result);
    }
}
