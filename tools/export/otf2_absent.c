/* Stands in for the directory otf2 in a build without libotf2's headers. */
#include "export/otf2.h"

#ifndef PMTAP_HAVE_OTF2
const char *otf2_load(void)
{
    return "this pmtap was built without OTF2; install libotf2-trace-dev (OTF2 3) and build again";
}

void otf2_write(struct trace_plan *plan, const char *directory, void (*give_up)(const char *reason))
{
    (void)plan, (void)directory;
    give_up(otf2_load());
}
#endif
