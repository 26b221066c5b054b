/* Calls pmtap with awkward numbers, and prints the floating-point state after each call. With an
 * argument, every exception traps. */
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <pmtap.h>
#include <stdio.h>

#define CHECKED(call)                                                                       \
    do {                                                                                    \
        call;                                                                               \
        if (fetestexcept(FE_ALL_EXCEPT) != kept || fegetexcept() != traps ||                \
            fegetround() != FE_UPWARD)                                                      \
            printf("%s changed the state: flags %x\n", #call, fetestexcept(FE_ALL_EXCEPT)); \
    } while (0)

int main(int argc, char **argv)
{
    static const double signalling = __builtin_nans("");
    pmtap_totals totals;
    (void)argv;
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    if (argc > 1)
        feenableexcept(FE_ALL_EXCEPT);
    else
        feraiseexcept(FE_DIVBYZERO);
    const int kept = fetestexcept(FE_ALL_EXCEPT), traps = fegetexcept();

    CHECKED(pmtap_init(NULL));
    CHECKED(pmtap_begin("work"));
    CHECKED(pmtap_count("huge", DBL_MAX));
    CHECKED(pmtap_count("huge", DBL_MAX));
    CHECKED(pmtap_count("rounded", 1));
    CHECKED(pmtap_count("rounded", DBL_TRUE_MIN));
    CHECKED(pmtap_count("rounded", INFINITY));
    CHECKED(pmtap_count("rounded", NAN));
    CHECKED(pmtap_count("rounded", signalling));
    CHECKED(pmtap_gauge("level", signalling));
    CHECKED(pmtap_span_end(pmtap_span_begin("span")));
    CHECKED(pmtap_end("work"));
    CHECKED(pmtap_step());
    CHECKED(pmtap_read("work", "rounded", &totals));
    CHECKED(pmtap_flush());
    CHECKED(pmtap_finalize());
    return 0;
}
