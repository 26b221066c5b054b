/* Prints the instructions and read() calls of an empty region, as JSON:
 * cost pmtap|string|papi PAIRS */
#include <papi.h>
#include <pmtap.h>
#include <string.h>

#include "require.h"
#include "witness.h"

#define NAME "compute_forces"

enum { WARM_UP = 10 };

static void pmtap_pairs(long pairs)
{
    while (pairs--) {
        PMTAP_BEGIN(NAME);
        PMTAP_END(NAME);
    }
}

static void string_pairs(long pairs)
{
    while (pairs--) {
        pmtap_begin(NAME);
        pmtap_end(NAME);
    }
}

static void papi_pairs(long pairs)
{
    while (pairs--)
        require(PAPI_hl_region_begin(NAME) == PAPI_OK && PAPI_hl_region_end(NAME) == PAPI_OK,
                "PAPI_hl_region");
}

int main(int argc, char **argv)
{
    require(argc == 3, "usage: cost pmtap|string|papi PAIRS");
    void (*const run)(long) = strcmp(argv[1], "papi") == 0     ? papi_pairs
                              : strcmp(argv[1], "string") == 0 ? string_pairs
                                                               : pmtap_pairs;
    const long pairs = strtol(argv[2], NULL, 10);
    run(WARM_UP);
    const int user = pin_instructions(false), all = pin_instructions(true);
    const uint64_t user_before = read_pinned(user), all_before = read_pinned(all);
    const long reads_before = count_reads();
    run(pairs);
    const long reads = count_reads() - reads_before;
    const uint64_t in_all = read_pinned(all) - all_before,
                   in_user = read_pinned(user) - user_before;
    printf("{\"user\": %.1f, \"all\": %.1f, \"reads\": %.2f}\n", (double)in_user / (double)pairs,
           (double)in_all / (double)pairs, (double)reads / (double)pairs);
    return 0;
}
