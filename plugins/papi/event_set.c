#include "event_set.h"

#include <sys/syscall.h>
#include <unistd.h>

static int fill(const struct library *papi, const struct set_plan *plan, int handle)
{
    int result = papi->assign_eventset_component(handle, plan->component);
    if (result == PAPI_OK && plan->is_attached)
        result = papi->attach(handle, (unsigned long)syscall(SYS_gettid));
    for (int i = 0; i < plan->count && result == PAPI_OK; i++)
        result = papi->add_event(handle, plan->codes[i]);
    return result;
}

static void destroy(const struct library *papi, int *handle)
{
    papi->cleanup_eventset(*handle);
    papi->destroy_eventset(handle);
}

int pmtap_papi_start_set(const struct library *papi, const struct set_plan *plan, bool is_trial,
                         struct event_set *set)
{
    *set = (struct event_set){.handle = PAPI_NULL};
    pmtap_papi_watch_opens(is_trial);
    int result = papi->create_eventset(&set->handle);
    if (result != PAPI_OK)
        return result;
    result = fill(papi, plan, set->handle);
    if (result == PAPI_OK)
        result = papi->start(set->handle);
    set->opened = pmtap_papi_opened();
    if (result != PAPI_OK)
        destroy(papi, &set->handle);
    return result;
}

void pmtap_papi_end_set(const struct library *papi, struct event_set *set)
{
    long long values[EVENT_LIMIT];
    papi->stop(set->handle, values);
    destroy(papi, &set->handle);
}

/* A set's handle is its place in the table, which doubles when full and never shrinks. */
void pmtap_papi_make_room(const struct library *papi, int count)
{
    int last = PAPI_NULL;
    for (int handle = PAPI_NULL; last < count / 2 && papi->create_eventset(&handle) == PAPI_OK;
         handle = PAPI_NULL)
        last = handle;
    for (; last >= 0; last--)
        papi->destroy_eventset(&(int){last});
}
