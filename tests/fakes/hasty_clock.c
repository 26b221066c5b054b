/* Preloaded, this makes a second pass between any two looks at the coarse clock, which is the one
 * that paces the progress bar. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    static time_t seconds;
    if (clock_id != CLOCK_MONOTONIC_COARSE)
        return (int)syscall(SYS_clock_gettime, clock_id, tp);
    *tp = (struct timespec){.tv_sec = ++seconds};
    return 0;
}
