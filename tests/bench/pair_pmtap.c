/* The ways of marking a region with pmtap. See rounds.h. */
#include <pmtap.h>
#include <stdio.h>
#include <stdlib.h>

#include "rounds.h"

enum { DISTINCT = 1000, NESTED = 8, DEEP = 32, SIBLINGS = 64, LONGEST_NAME = 128 };

#define EIGHT(each, tens)                                                               \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) each(tens##5) \
        each(tens##6) each(tens##7)
#define THIRTY_TWO(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3) EIGHT(each, 4)
#define SIXTY_FOUR(each) \
    THIRTY_TWO(each) EIGHT(each, 5) EIGHT(each, 6) EIGHT(each, 7) EIGHT(each, 8)

#define SCOPE(number) PMTAP_SCOPE("level_" #number);
#define PAIR(number)                \
    PMTAP_BEGIN("kernel_" #number); \
    WORK();                         \
    PMTAP_END("kernel_" #number);   \
    WORK();
#define KERNEL(number)                \
    static void kernel_##number(void) \
    {                                 \
        PAIR(number)                  \
    }
#define KERNEL_ADDRESS(number) kernel_##number,

static pmtap_id handles[DISTINCT];
static char names[SIBLINGS][LONGEST_NAME + 1];

/* It goes on from round to round, so that no branch predictor can learn the order. */
static inline uint32_t random_below(uint32_t limit)
{
    static _Thread_local uint32_t state;
    state = state * 1664525 + 1013904223;
    return (uint32_t)((uint64_t)state * limit >> 32);
}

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
        EIGHT(SCOPE, 1)
    }
}

static void deep(long pairs)
{
    for (; pairs >= DEEP; pairs -= DEEP) {
        THIRTY_TWO(SCOPE)
    }
}

static void siblings(long pairs)
{
    for (; pairs >= SIBLINGS; pairs -= SIBLINGS) {
        SIXTY_FOUR(PAIR)
    }
}

SIXTY_FOUR(KERNEL)

static void shuffled_siblings(long pairs)
{
    static void (*const kernels[SIBLINGS])(void) = {SIXTY_FOUR(KERNEL_ADDRESS)};
    while (pairs--)
        kernels[random_below(SIBLINGS)]();
}

/* They differ only at their ends, as the layers of a model do. */
static void make_names(void)
{
    const char *setting = getenv("NAME_LENGTH");
    long length = setting ? strtol(setting, NULL, 10) : 0;
    if (length < 2 || length > LONGEST_NAME)
        fail("NAME_LENGTH", "it is out of range");
    for (int i = 0; i < SIBLINGS; i++)
        snprintf(names[i], sizeof names[i], "%0*d", (int)length, i);
}

static void named(long pairs)
{
    while (pairs--) {
        const char *name = names[pairs % SIBLINGS];
        pmtap_begin(name);
        pmtap_end(name);
    }
}

static void shuffled_named(long pairs)
{
    while (pairs--) {
        const char *name = names[random_below(SIBLINGS)];
        pmtap_begin(name);
        pmtap_end(name);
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
    while (pairs--) {
        pmtap_id region = handles[random_below(DISTINCT)];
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
                                              {"deep", deep, NULL},
                                              {"siblings", siblings, NULL},
                                              {"shuffled-siblings", shuffled_siblings, NULL},
                                              {"named", named, make_names},
                                              {"shuffled-named", shuffled_named, make_names},
                                              {"distinct", distinct, make_handles},
                                              {"shuffled", shuffled, make_handles},
                                              {0}};
    return run_rounds(argc, argv, subjects, flush);
}
