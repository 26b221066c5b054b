/* The ways of marking a region with pmtap. See rounds.h. */
#include <pmtap.h>
#include <stdio.h>

#include "rounds.h"

enum { DISTINCT = 1000, NESTED = 8 };

static pmtap_id handles[DISTINCT];

static void make_handles(void)
{
    for (int i = 0; i < DISTINCT; i++) {
        char name[32];
        snprintf(name, sizeof name, "region_%d", i);
        handles[i] = pmtap_region(name);
    }
}

static void literal(long pairs)
{
    while (pairs--) {
        PMTAP_BEGIN("compute_forces");
        WORK();
        PMTAP_END("compute_forces");
        WORK();
    }
}

static void string(long pairs)
{
    while (pairs--) {
        pmtap_begin("compute_forces");
        pmtap_end("compute_forces");
    }
}

static void handle(long pairs)
{
    while (pairs--) {
        pmtap_enter(handles[0]);
        pmtap_leave(handles[0]);
    }
}

static void nested(long pairs)
{
    for (; pairs >= NESTED; pairs -= NESTED) {
        PMTAP_SCOPE("1");
        PMTAP_SCOPE("2");
        PMTAP_SCOPE("3");
        PMTAP_SCOPE("4");
        PMTAP_SCOPE("5");
        PMTAP_SCOPE("6");
        PMTAP_SCOPE("7");
        PMTAP_SCOPE("8");
    }
}

static void distinct(long pairs)
{
    for (; pairs >= DISTINCT; pairs -= DISTINCT) {
        for (int i = 0; i < DISTINCT; i++) {
            pmtap_enter(handles[i]);
            pmtap_leave(handles[i]);
        }
    }
}

static void shuffled(long pairs)
{
    for (uint32_t random = 1; pairs--; random = random * 1664525 + 1013904223) {
        pmtap_id region = handles[(uint64_t)random * DISTINCT >> 32];
        pmtap_enter(region);
        pmtap_leave(region);
    }
}

static void flush(void)
{
    if (pmtap_flush() != PMTAP_OK)
        fail("pmtap_flush", "it failed");
}

int main(int argc, char **argv)
{
    static const struct subject subjects[] = {{"literal", literal, NULL},
                                              {"string", string, NULL},
                                              {"handle", handle, make_handles},
                                              {"nested", nested, NULL},
                                              {"distinct", distinct, make_handles},
                                              {"shuffled", shuffled, make_handles},
                                              {0}};
    return run_rounds(argc, argv, subjects, flush);
}
