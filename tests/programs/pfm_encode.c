/* pfm_encode PMU NAME...: prints "PMU NAME CODE" for each name that the cpu backend can encode with
 * libpfm4 forced to that PMU, with the code as a raw event. */
#if __has_include(<perfmon/pfmlib_perf_event.h>)
#define PMTAP_HAVE_LIBPFM
#endif
/* NOLINTNEXTLINE(bugprone-suspicious-include): the plugin exports nothing but its entry */
#include "../../plugins/cpu/libpfm.c"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc < 2 || setenv("LIBPFM_FORCE_PMU", argv[1], 1) != 0)
        return 2;
    for (int i = 2; i < argc; i++) {
        struct event_code code;
        const char *problem = pmtap_cpu_encode_libpfm(argv[i], &code);
        if (problem)
            fprintf(stderr, "%s '%s'\n", problem, argv[i]);
        else if (code.type == PERF_TYPE_RAW && !code.config1)
            printf("%s %s r%" PRIx64 "\n", argv[1], argv[i], (uint64_t)code.config);
    }
    return 0;
}
