/* Preloaded, it gives every process the same pid and time of day, as containers started together
 * would have. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT pid_t getpid(void)
{
    return 1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORT int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock, now);
    *now = (struct timespec){.tv_sec = 1800000000};
    return 0;
}
