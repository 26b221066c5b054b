/* Has the driver load hooks/cuda.so into the program that `pmtap run` starts. */
#include "device_tracing.h"
#include "group.h"
#include "plugin_files.h"

#include <stdlib.h>
#include <string.h>

#define VARIABLE "CUDA_INJECTION64_PATH"

/* Whether or not there is a driver: the program may be a launcher, bound for other nodes. */
void tracing_launch(const pmtap_host *host, pmtap_offer set, void *listener)
{
    group_anchor_paths(host, "nvidia", "groups", set, listener);
    char hook[PATH_MAX];
    const char *other = getenv(VARIABLE), *problem = NULL;
    if (!plugin_hook("cuda.so", hook))
        problem = "a program that does not link pmtap is not traced: hooks/cuda.so is missing";
    else if (other && *other && strcmp(other, hook) != 0)
        problem = "a program that does not link pmtap is not traced: another tool has "
                  "set " VARIABLE;
    else
        set(listener, VARIABLE, hook);
    if (problem && tracing_is_wanted(host))
        host->log(host, PMTAP_E_BUSY, problem);
}
