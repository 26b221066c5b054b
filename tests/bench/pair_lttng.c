/* A region as two LTTng-UST tracepoints. See rounds.h. */
#define TRACEPOINT_CREATE_PROBES
#define TRACEPOINT_DEFINE
#include "lttng_events.h"

#include <stddef.h>

#include "rounds.h"

static void check_session(void)
{
    if (!tracepoint_enabled(bench, begin) || !tracepoint_enabled(bench, end))
        fail("LTTng", "no session has enabled the tracepoints");
}

static void tracepoints(long pairs)
{
    while (pairs--) {
        tracepoint(bench, begin, 1);
        WORK();
        tracepoint(bench, end, 1);
        WORK();
    }
}

int main(int argc, char **argv)
{
    static const struct subject subjects[] = {{"tracepoints", tracepoints, check_session}, {0}};
    return run_rounds(argc, argv, subjects, NULL);
}
