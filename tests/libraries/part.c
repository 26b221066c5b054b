/* A library with its own copy of pmtap. PART is its name, and that of its region. */
#include <pmtap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT __attribute__((visibility("default")))

EXPORT void part_work(void (*inside)(void))
{
    PMTAP_SCOPE(PART);
    if (inside)
        inside();
}

EXPORT int part_init(void)
{
    return pmtap_init(NULL);
}

static void *record(void *region)
{
    pmtap_begin(region);
    pmtap_end(region);
    return NULL;
}

/* Whether a variable names this library. */
static int is_named_by(const char *variable)
{
    const char *names = getenv(variable);
    return names && strstr(names, PART);
}

__attribute__((constructor)) static void on_load(void)
{
    pthread_t thread;
    if (is_named_by("RECORD_ON_LOAD"))
        record(PART " loads");
    if (is_named_by("AWAIT_THREAD_ON_LOAD") &&
        pthread_create(&thread, NULL, record, PART " thread") == 0)
        pthread_join(thread, NULL);
    if (is_named_by("SAY_ON_LOAD"))
        puts(PART " is loaded");
}

__attribute__((destructor)) static void on_unload(void)
{
    if (is_named_by("RECORD_ON_UNLOAD"))
        record(PART " unloads");
}
