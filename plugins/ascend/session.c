#include "session.h"

#include "device_tracing.h"
#include "runtime.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What glibc gives C++ for the destructors of thread-locals. */
__attribute__((weak)) int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object,
                                                   void *in_library);

static struct {
    const pmtap_host *host;
    const struct mode *mode;
    /* It refuses its holder, for CANN's profilers may select a device themselves. */
    pthread_mutex_t lock;
    uint32_t state;
    uint64_t devices;
    bool has_hook, watches_main_thread;
    atomic_bool has_ended, is_forked;
} session = {.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

static bool enter(void)
{
    return !session.is_forked && pthread_mutex_lock(&session.lock) == 0;
}

static void *end_mode(void *unused)
{
    if (!enter())
        return unused;
    if (!atomic_exchange(&session.has_ended, true) && session.mode)
        session.mode->follow(&(struct situation){.state = PMTAP_PHASE_IDLE, .is_last = true});
    pthread_mutex_unlock(&session.lock);
    return unused;
}

static void on_exit_begun(void)
{
    if (!session.is_forked && !session.has_ended)
        tracing_end_at_exit(session.host, "CANN", end_mode);
}

void session_precede_exit_handlers(void)
{
    if (!session.has_ended)
        atexit(on_exit_begun);
}

static void on_main_thread_end(void *unused)
{
    (void)unused;
    on_exit_begun();
}

/* msPTI adds exit handlers at times that we cannot see. But exit destroys its caller's
 * thread-locals before it runs any. */
static void watch_main_thread(void)
{
    if (!session.watches_main_thread && __cxa_thread_atexit_impl && syscall(SYS_gettid) == getpid())
        session.watches_main_thread =
            __cxa_thread_atexit_impl(on_main_thread_end, NULL, &session) == 0;
}

static void follow(uint64_t devices)
{
    const struct situation now = {session.state, devices, session.devices & ~devices, false};
    runtime_identify(devices & ~session.devices);
    session.devices = devices;
    if (!session.mode || !session.state || session.has_ended)
        return;
    watch_main_thread();
    session.mode->follow(&now);
}

static void hear_devices(uint64_t devices)
{
    int saved_errno = errno;
    if (!session.has_ended && enter()) {
        follow(devices);
        pthread_mutex_unlock(&session.lock);
    }
    errno = saved_errno;
}

void session_open(const pmtap_host *host, const struct mode *mode)
{
    uint64_t devices = 0;
    pthread_mutex_lock(&session.lock);
    session.host = host;
    session.mode = mode;
    session.state = 0;
    session.devices = 0;
    session.has_ended = false;
    session.has_hook = runtime_listen(hear_devices, &devices);
    follow(devices);
    pthread_mutex_unlock(&session.lock);
}

void session_phase(uint32_t state)
{
    if (!enter())
        return;
    session.state = state;
    follow(session.devices | (session.has_hook && session.devices ? 0 : runtime_current_device()));
    pthread_mutex_unlock(&session.lock);
}

void session_close(void)
{
    end_mode(NULL);
}

/* CANN's threads are gone, so a call here could hang. */
void session_forked(void)
{
    session.is_forked = true;
}

bool session_is_forked(void)
{
    return session.is_forked;
}
