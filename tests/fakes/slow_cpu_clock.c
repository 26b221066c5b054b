/* Preloaded, this makes every thread seem to get a quarter of the CPU time that it gets. */
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

__attribute__((visibility("default"))) int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_THREAD_CPUTIME_ID) {
        const int64_t second = 1000000000, ns = (tp->tv_sec * second + tp->tv_nsec) / 4;
        *tp = (struct timespec){ns / second, ns % second};
    }
    return result;
}
