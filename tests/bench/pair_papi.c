/* PAPI's two ways of measuring a region, with the events of the floor. See rounds.h. */
#include <papi.h>
#include <stdlib.h>

#include "rounds.h"

#define FIRST_EVENT "perf::PAGE-FAULTS"
#define SECOND_EVENT "perf::MINOR-FAULTS"

static int event_set = PAPI_NULL;

static void require(const char *what, int status)
{
    if (status < PAPI_OK)
        skip(what, PAPI_strerror(status));
}

static void start_event_set(void)
{
    require("PAPI_library_init", PAPI_library_init(PAPI_VER_CURRENT));
    require("PAPI_create_eventset", PAPI_create_eventset(&event_set));
    require(FIRST_EVENT, PAPI_add_named_event(event_set, FIRST_EVENT));
    require(SECOND_EVENT, PAPI_add_named_event(event_set, SECOND_EVENT));
    require("PAPI_start", PAPI_start(event_set));
}

static void low_level(long pairs)
{
    long long values[2];
    for (long reads = 2 * pairs; reads--;) {
        if (PAPI_read(event_set, values) != PAPI_OK)
            fail("PAPI_read", "it failed");
    }
}

static void name_events(void)
{
    setenv("PAPI_EVENTS", FIRST_EVENT "," SECOND_EVENT, 1);
    require("PAPI_hl_region_begin", PAPI_hl_region_begin("trial"));
    require("PAPI_hl_region_end", PAPI_hl_region_end("trial"));
}

static void high_level(long pairs)
{
    while (pairs--) {
        if (PAPI_hl_region_begin("compute_forces") != PAPI_OK ||
            PAPI_hl_region_end("compute_forces") != PAPI_OK)
            fail("PAPI_hl_region", "it failed");
    }
}

int main(int argc, char **argv)
{
    static const struct subject subjects[] = {
        {"read", low_level, start_event_set}, {"region", high_level, name_events}, {0}};
    return run_rounds(argc, argv, subjects, NULL);
}
