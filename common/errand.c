#include "errand.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

#define SECOND_NS UINT64_C(1000000000)

bool errand_run(const pmtap_host *host, void *(*errand)(void *))
{
    pthread_t thread;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread, NULL, errand, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (error)
        return false;

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    uint64_t ns = (uint64_t)deadline.tv_nsec +
                  (host->size > offsetof(pmtap_host, patience_ns) ? host->patience_ns : SECOND_NS);
    deadline.tv_sec += (time_t)(ns / SECOND_NS);
    deadline.tv_nsec = (long)(ns % SECOND_NS);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}
