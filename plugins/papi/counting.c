#include "counting.h"

#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Starting and ending ---------------------------------------------------------------------- */

/* Returns what to give to unlock. PAPI calls cancellation points. */
static int lock(struct papi_backend *backend)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_mutex_lock(&backend->lock);
    return cancel_state;
}

static void unlock(struct papi_backend *backend, int cancel_state)
{
    pthread_mutex_unlock(&backend->lock);
    pthread_setcancelstate(cancel_state, NULL);
}

static int start_set(struct papi_backend *backend, struct thread_sets *own, int index,
                     const char **reason)
{
    const struct library *papi = &backend->plan.papi;
    struct event_set *set = &own->sets[index];
    if (backend->running_sets == RUNNING_SET_LIMIT) {
        *reason = "2048 event sets are running already";
        return PMTAP_E_FULL;
    }
    int result = pmtap_papi_start_set(papi, &backend->plan.sets[index], false, set);
    if (result != PAPI_OK)
        return pmtap_papi_explain(papi, result, set->opened.error, reason);
    own->is_running[index] = true;
    backend->running_sets++;
    return PMTAP_OK;
}

static void end_sets(struct papi_backend *backend, struct thread_sets *own)
{
    for (int i = backend->plan.set_count; i-- > 0;) {
        if (own->is_running[i]) {
            pmtap_papi_end_set(&backend->plan.papi, &own->sets[i]);
            own->is_running[i] = false;
            backend->running_sets--;
        }
    }
}

static void warn(const pmtap_host *host, int status, const char *what, const char *reason)
{
    char line[2 * REASON_SIZE];
    snprintf(line, sizeof line, "%s: %s", what, reason);
    host->log(host, status, line);
}

/* Threads ---------------------------------------------------------------------------------- */

int pmtap_papi_thread_open(void *self, void *thread, uint32_t tid)
{
    (void)tid;
    struct papi_backend *backend = self;
    struct papi_thread *state = thread;
    if (!backend->slot_count)
        return PMTAP_E_ABSENT;
    const char *reason = NULL;
    int status = PMTAP_OK, cancel_state = lock(backend);
    for (int i = 0; i < backend->plan.set_count && status == PMTAP_OK; i++)
        if (!backend->plan.sets[i].is_sampled)
            status = start_set(backend, &state->own, i, &reason);
    unlock(backend, cancel_state);
    if (status == PMTAP_OK)
        return status;
    pmtap_papi_thread_close(self, thread);
    if (!atomic_exchange(&backend->has_warned_of_start, true))
        warn(backend->host, status, "some threads have no counters", reason);
    return status;
}

void pmtap_papi_thread_close(void *self, void *thread)
{
    struct papi_backend *backend = self;
    struct papi_thread *state = thread;
    int cancel_state = lock(backend);
    end_sets(backend, &state->own);
    /* That would free the sampled sets too, where pmtap has no thread for them. */
    if (backend->sampler != syscall(SYS_gettid))
        backend->plan.papi.unregister_thread();
    unlock(backend, cancel_state);
}

static int fail_to_read(struct papi_backend *backend, const char *reason)
{
    if (!atomic_exchange(&backend->has_warned_of_read, true))
        warn(backend->host, PMTAP_E_GONE, "some calls have no counters", reason);
    return PMTAP_E_GONE;
}

int pmtap_papi_thread_read(void *self, void *thread, uint64_t *slots)
{
    struct papi_backend *backend = self;
    struct papi_thread *state = thread;
    long long values[EVENT_LIMIT];
    for (int i = 0; i < backend->slot_count; i++) {
        struct slot slot = backend->slots[i];
        const struct event_set *set = &state->own.sets[slot.set];
        bool is_first = i == 0 || backend->slots[i - 1].set != slot.set;
        if (is_first && backend->plan.papi.read(set->handle, values) != PAPI_OK)
            return fail_to_read(backend, "PAPI_read failed, as when the program closes them");
        long long value = slot.place >= 0               ? values[slot.place]
                          : slot.place == PLACE_ENABLED ? (long long)set->opened.times->enabled
                                                        : (long long)set->opened.times->running;
        /* A preset that is a difference of two counters may dip, and a step back would wrap. */
        if (value >= (long long)state->latest[i])
            state->latest[i] = (uint64_t)value;
        else if (!set->opened.times)
            return fail_to_read(backend, "an event marked =thread fell, so it is not a total");
        slots[i] = state->latest[i];
    }
    return PMTAP_OK;
}

/* Samples ---------------------------------------------------------------------------------- */

static void warn_of_set(const struct papi_backend *backend, int index, int status,
                        const char *reason)
{
    char what[REASON_SIZE];
    const struct plan *plan = &backend->plan;
    snprintf(what, sizeof what, "samples of %s are missing",
             plan->papi.get_component_info(plan->sets[index].component)->name);
    warn(backend->host, status, what, reason);
}

void pmtap_papi_start_sampling(void *self)
{
    struct papi_backend *backend = self;
    int cancel_state = lock(backend);
    backend->sampler = (pid_t)syscall(SYS_gettid);
    for (int i = 0; i < backend->plan.set_count; i++) {
        const char *reason = NULL;
        if (!backend->plan.sets[i].is_sampled)
            continue;
        int status = start_set(backend, &backend->sampled, i, &reason);
        if (status != PMTAP_OK)
            warn_of_set(backend, i, status, reason);
    }
    unlock(backend, cancel_state);
}

static bool is_software_defined(const struct event *event)
{
    return strcmp(event->component, "sde") == 0;
}

/* Null if `values` holds the set's. */
static const char *read_sampled(struct papi_backend *backend, int index, long long *values)
{
    const struct event_set *set = &backend->sampled.sets[index];
    if (backend->plan.sets[index].is_exclusive && pmtap_papi_is_in_program())
        return "the program has loaded PAPI itself";
    if (backend->plan.papi.read(set->handle, values) != PAPI_OK)
        return "PAPI_read failed";
    const struct group_times *times = set->opened.times;
    return times && times->running < times->enabled ? "another user has taken the counters" : NULL;
}

static void sample_set(struct papi_backend *backend, int index)
{
    const pmtap_host *host = backend->host;
    long long raw[EVENT_LIMIT];
    pmtap_value values[EVENT_LIMIT];
    pmtap_record record = {.size = sizeof record, .kind = PMTAP_RECORD_SAMPLE, .values = values};
    const char *problem = read_sampled(backend, index, raw);
    if (problem) {
        warn_of_set(backend, index, PMTAP_E_GONE, problem);
        return;
    }
    record.end_ns = host->now_ns();
    for (int i = 0; i < backend->plan.event_count; i++) {
        const struct event *event = &backend->plan.events[i];
        if (event->status != PMTAP_OK || event->set != index)
            continue;
        /* PAPI hands over a double as its bits. */
        pmtap_value value = {.metric = event->metric, .word.i = raw[event->place]};
        if (value.word.i == SDE_UNREGISTERED && is_software_defined(event))
            value.status = PMTAP_E_ABSENT;
        backend->has_value[i] |= value.status == PMTAP_OK;
        values[record.value_count++] = value;
    }
    host->emit(host, &record);
}

uint64_t pmtap_papi_sample(void *self, uint64_t now_ns)
{
    struct papi_backend *backend = self;
    for (int i = 0; i < backend->plan.set_count; i++)
        if (backend->sampled.is_running[i])
            sample_set(backend, i);
    return backend->interval_ns < UINT64_MAX - now_ns ? now_ns + backend->interval_ns : 0;
}

void pmtap_papi_stop_sampling(void *self)
{
    struct papi_backend *backend = self;
    for (int i = 0; i < backend->plan.event_count; i++) {
        const struct event *event = &backend->plan.events[i];
        if (event->status == PMTAP_OK && is_software_defined(event) &&
            backend->sampled.is_running[event->set] && !backend->has_value[i])
            warn(backend->host, PMTAP_E_ABSENT, event->name, "no library has registered it");
    }
    int cancel_state = lock(backend);
    end_sets(backend, &backend->sampled);
    unlock(backend, cancel_state);
}
