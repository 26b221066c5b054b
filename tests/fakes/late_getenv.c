/* Preloaded, this aborts if pmtap does what could race with the program's setenv: from the first
 * setenv of LATE_GETENV on, none of its threads may call getenv, dlopen or strerror. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

static _Atomic pid_t armed_process;

/* A thread's first call dawdles, so that one that nobody waits for comes late every time. */
static void judge(const char *call, const char *argument)
{
    static _Thread_local bool has_dawdled;
    char thread[16] = "";
    prctl(PR_GET_NAME, thread);
    const bool is_pmtaps = strncmp(thread, "pmtap-", strlen("pmtap-")) == 0;
    if (is_pmtaps && !has_dawdled)
        usleep(50000);
    has_dawdled |= is_pmtaps;
    /* PAPI asks for this at each error, and only on the program's threads can a test cause one. */
    if (armed_process == getpid() && (is_pmtaps || strcmp(argument, "PAPI_VERBOSE") == 0)) {
        fprintf(stderr, "%s called %s(%s) late\n", thread, call, argument);
        abort();
    }
}

EXPORT int setenv(const char *name, const char *value, int replace)
{
    if (strcmp(name, "LATE_GETENV") == 0)
        armed_process = getpid();
    return NEXT(setenv)(name, value, replace);
}

/* The other fakes have settings of their own. */
EXPORT char *getenv(const char *name)
{
    if (strncmp(name, "FAKE_", strlen("FAKE_")) != 0)
        judge("getenv", name);
    return NEXT(getenv)(name);
}

EXPORT void *dlopen(const char *file, int mode)
{
    judge("dlopen", file ? file : "");
    return NEXT(dlopen)(file, mode);
}

/* These two call getenv inside the C library, unless the locale is "C". */
EXPORT char *strerror(int errnum)
{
    judge("strerror", "");
    return NEXT(strerror)(errnum);
}

EXPORT char *strerror_r(int errnum, char *buf, size_t buflen)
{
    judge("strerror_r", "");
    return NEXT(strerror_r)(errnum, buf, buflen);
}
