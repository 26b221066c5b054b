/* An OpenMP team that starts after pmtap, and is busy for 0.2 s of the process's CPU time. */
#include <pmtap.h>
#include <time.h>

int main(void)
{
    PMTAP_SCOPE("main");
#pragma omp parallel
    {
        PMTAP_SCOPE("work");
        for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
            continue;
    }
    return 0;
}
