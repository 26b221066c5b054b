/* The life of msPTI in a program: its start, the schedule's windows, flushes and the end. */
#include "buffer_pool.h"
#include "buffers.h"
#include "device_tracing.h"
#include "mspti.h"
#include "origins.h"
#include "pending.h"
#include "probe.h"
#include "records.h"
#include "runtime.h"
#include "session.h"
#include "telemetry.h"
#include "whereabouts.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

enum { BYTES_A_LAUNCH = 128, BYTES_AN_EDGE = 1024 };

static struct {
    const pmtap_host *host;
    void *subscriber;
    uint32_t state, kinds; /* a bit for each that is enabled */
    bool has_begun;
    uint64_t due_ns;
    atomic_bool is_enabled, has_lent;
    pthread_mutex_t flushing;
} activity = {.flushing = PTHREAD_MUTEX_INITIALIZER};

/* Settings --------------------------------------------------------------------------------- */

static int check(const pmtap_host *host)
{
    size_t count;
    struct problem problem;
    if (!pool_count(host, "ascend", BUFFER_BYTES, &count))
        return PMTAP_E_CONFIG;
    return mspti_load(host, &problem) ? PMTAP_OK : problem_log(&problem, host, NOT_TRACED);
}

static bool has_traceable_npu(struct problem *problem)
{
    struct survey survey;
    survey_take(&survey);
    *problem = survey.visible.problem;
    for (unsigned i = 0; i < survey.inventory.count; i++) {
        const struct npu *npu = &survey.inventory.npus[i];
        if (survey.visible.has[i] && npu->is_310p)
            return problem_set(problem, PMTAP_E_UNSUPPORTED, "use ascend.counters = kernel",
                               "msPTI does not support the %s", npu->model);
    }
    return survey.visible.count;
}

static void diagnose(const pmtap_host *host, pmtap_verdict tell, void *listener)
{
    struct problem verdict;
    if (mspti_load(host, &verdict) && has_traceable_npu(&verdict))
        problem_set(&verdict, PMTAP_OK, NULL, "with ascend.activity = on, through %s",
                    mspti_path());
    problem_tell(&verdict, "activity", tell, listener);
}

/* Starting --------------------------------------------------------------------------------- */

static void hear_transfer(void *unused, uint32_t domain, uint32_t id, const uint32_t *site)
{
    (void)unused, (void)domain, (void)id;
    int saved_errno = errno;
    if (*site == MSPTI_ON_ENTRY && activity.is_enabled && !session_is_forked())
        whereabouts_note_transfer();
    errno = saved_errno;
}

/* msPTI builds some of its parts only at the first launch. */
static void lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    if (!atomic_exchange(&activity.has_lent, true))
        session_precede_exit_handlers();
    buffers_lend(buffer, size, most_records);
}

static bool reserve_memory(const pmtap_host *host, struct problem *problem)
{
    size_t count;
    pool_count(host, "ascend", BUFFER_BYTES, &count);
    size_t bytes = count * BUFFER_BYTES;
    return (buffers_open(host, count) && origins_open(host, bytes / BYTES_A_LAUNCH) &&
            pending_open(host, 2 * bytes / BYTES_A_LAUNCH) &&
            whereabouts_open(host, bytes / BYTES_AN_EDGE) && records_open(host)) ||
           problem_set(problem, PMTAP_E_FULL, "lower ascend.buffer_size",
                       "there is too little memory");
}

static bool subscribe(struct problem *problem)
{
    if (!MSPTI_CALL(problem, Subscribe, &activity.subscriber, hear_transfer, NULL))
        return false;
    if (!MSPTI_CALL(problem, ActivityRegisterCallbacks, lend, buffers_return)) {
        mspti.Unsubscribe(activity.subscriber);
        return false;
    }
    /* Where this is refused, so are the records of copies, which is reported. */
    for (uint32_t id = MSPTI_FIRST_TRANSFER; id <= MSPTI_LAST_TRANSFER; id++)
        mspti.EnableCallback(true, activity.subscriber, MSPTI_OF_RUNTIME, id);
    return true;
}

static int open_activity(const pmtap_host *host)
{
    struct problem problem;
    activity.host = host;
    activity.state = 0;
    if (mspti_load(host, &problem) && reserve_memory(host, &problem) && subscribe(&problem))
        return PMTAP_OK;
    return problem_log(&problem, host, NOT_TRACED);
}

/* Windows ---------------------------------------------------------------------------------- */

/* With no `effect`, a refusal is silent. */
static bool enable(uint32_t kind, const char *effect)
{
    struct problem problem;
    bool is_on = MSPTI_CALL(&problem, ActivityEnable, kind);
    activity.kinds |= (uint32_t)is_on << kind;
    if (!is_on && effect)
        problem_log(&problem, activity.host, effect);
    return is_on;
}

static void switch_on(void)
{
    probes_expect(LOADS_CHANGING);
    activity.is_enabled = true;
    enable(MSPTI_LAUNCH, "kernels are not tied to regions");
    enable(MSPTI_KERNEL, NOT_TRACED);
    enable(MSPTI_MEMCPY, "copies and memsets are not traced");
    enable(MSPTI_MEMSET, "copies and memsets are not traced");
    if (!enable(MSPTI_COMMUNICATION, NULL))
        enable(MSPTI_HCCL, "collectives are not traced");
    if (!activity.has_begun)
        session_precede_exit_handlers();
    activity.has_begun = true;
}

static void flush(void)
{
    pthread_mutex_lock(&activity.flushing);
    if (activity.is_enabled && buffers_are_out())
        mspti.ActivityFlushAll(0);
    pthread_mutex_unlock(&activity.flushing);
}

/* Disabling a kind is what fetches the device's last records. */
static void switch_off(void)
{
    probes_expect(LOADS_CHANGING);
    for (uint32_t kind = 0; kind <= MSPTI_COMMUNICATION; kind++) {
        if (activity.kinds >> kind & 1)
            mspti.ActivityDisable(kind);
    }
    activity.kinds = 0;
    flush();
    pthread_mutex_lock(&activity.flushing);
    activity.is_enabled = false;
    pthread_mutex_unlock(&activity.flushing);
    probes_expect(LOADS_TRUE);
}

/* msPTI forgets a kernel that has not ended when tracing does, so each edge waits for the device.
 * That also keeps the warm-up's kernels, which are thrown away, out of the window. */
static void follow(const struct situation *now)
{
    bool has_changed = now->state != activity.state;
    if (activity.is_enabled && !now->is_last && (has_changed || now->is_giving_up))
        runtime_synchronize(activity.host);
    if (activity.is_enabled && (now->state == PMTAP_PHASE_IDLE || now->is_giving_up))
        switch_off();
    if (has_changed && now->state != PMTAP_PHASE_IDLE)
        records_want(now->state == PMTAP_PHASE_ACTIVE);
    if (!activity.is_enabled && now->state != PMTAP_PHASE_IDLE &&
        (now->devices || !now->is_giving_up))
        switch_on();
    if (activity.is_enabled) /* msPTI starts on a device only once that is selected */
        probes_expect(LOADS_DOUBTFUL);
    if (now->is_last)
        mspti.Unsubscribe(activity.subscriber);
    else
        activity.state = now->state;
}

/* msPTI's own periodic flush hands over only full buffers. */
static uint64_t poll_activity(uint64_t now_ns)
{
    if (now_ns >= activity.due_ns) {
        flush();
        activity.due_ns = now_ns + TRACING_POLL_NS;
    }
    return activity.due_ns;
}

/* The end ---------------------------------------------------------------------------------- */

static void account(const pmtap_host *host)
{
    const struct record_counts counts = records_counts();
    const uint64_t missing = pending_count();
    char line[256];
    tracing_lose(host, missing);
    if (buffers_lost_bytes()) {
        snprintf(line, sizeof line,
                 "msPTI ran out of buffers, and %" PRIu64 " bytes of its records, at about 100 for "
                 "each kernel, are lost; raise ascend.buffer_size",
                 buffers_lost_bytes());
        host->log(host, PMTAP_E_FULL, line);
    } else if (!counts.kernels) {
        host->log(host, PMTAP_E_ABSENT,
                  "no kernel was recorded: this process may have launched none, or only outside "
                  "the schedule's active steps; " MSPTI_LIBRARY " may not be preloaded, as `pmtap "
                  "run` does; the device may have been selected before pmtap started; another "
                  "profiler, such as torch_npu's, may be running; or the chip is a 310P or 910, "
                  "which msPTI does not support");
    } else if (missing) {
        snprintf(line, sizeof line,
                 "%" PRIu64 " launches have no kernel, as when it is still running at the end of "
                 "tracing; have the program wait for its devices before it exits",
                 missing);
        host->log(host, PMTAP_E_BUSY, line);
    }
    tracing_tell_of_orphans(host, "ascend", counts.orphans);
    if (whereabouts_saw_helper_thread())
        host->log(host, PMTAP_OK,
                  "kernels that a thread without regions launched are listed outside regions; "
                  "torch_npu launches from such a thread unless TASK_QUEUE_ENABLE is 0");
}

static void close_activity(void)
{
    if (activity.state)
        account(activity.host);
}

const struct mode activity_mode = {.check = check,
                                   .diagnose = diagnose,
                                   .open = open_activity,
                                   .follow = follow,
                                   .poll = poll_activity,
                                   .flush = flush,
                                   .close = close_activity};
