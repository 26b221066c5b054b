#include "shortfall.h"

#include <inttypes.h>
#include <pmtap_hook.h>
#include <stdio.h>

#define TEXT(number) TEXT_(number)
#define TEXT_(number) #number
#define CURE(limit) "; build pmtap with CPPFLAGS=-D" #limit "=N, above " TEXT(limit)

static const struct {
    const char *what, *effect;
} words[SHORTFALL_COUNT] = {
    {"requests that found the table full",
     "their ends are not recorded, and receives like them are no longer matched" CURE(
         PMTAP_MPI_REQUESTS)},
    {"communicators, files or windows that found the table full",
     "their messages are not recorded" CURE(PMTAP_MPI_CHANNELS)},
    {"messages whose communicator, peer and tag found the table full",
     "they are not matched" CURE(PMTAP_MPI_ENVELOPES)},
    {"calls on a communicator, file or window that the hook does not know",
     "they have time and bytes, but no messages"},
    {"requests that failed, or whose outcome was not seen",
     "later messages with their communicator, peer and tag are not matched"},
};

static uint64_t counts[SHORTFALL_COUNT];

void shortfall_count(enum shortfall kind)
{
    char text[256];
    if (counts[kind]++)
        return;
    snprintf(text, sizeof text, "mpi: there are %s: %s", words[kind].what, words[kind].effect);
    pmtap_hook_warn(text);
}

void shortfall_report(void)
{
    char text[256];
    for (int kind = 0; kind < SHORTFALL_COUNT; kind++) {
        snprintf(text, sizeof text, "mpi: %s: %" PRIu64 " in all", words[kind].what, counts[kind]);
        if (counts[kind])
            pmtap_hook_warn(text);
    }
}
