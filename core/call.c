#include "call.h"

#include <errno.h>

#include "counters.h"
#include "floats.h"
#include "lifecycle.h"
#include "thread.h"
#include "timeline.h"

static bool is_recording(struct pmtap_call *call, unsigned flags)
{
    call->epoch = pmtap_acquire(&pmtap_gate.epoch);
    if (pmtap_likely(call->epoch))
        return true;
    if (flags & PMTAP_CALL_BY_BACKEND)
        return pmtap_acquire(&pmtap_gate.admits_backends);
    if (flags & PMTAP_CALL_STARTS)
        pmtap_start_if_asked();
    call->epoch = pmtap_acquire(&pmtap_gate.epoch);
    return call->epoch;
}

static bool find_slot(struct pmtap_call *call, unsigned flags)
{
    call->thread = pmtap_own_thread();
    if (!call->thread && flags & (PMTAP_CALL_WANTS_SLOT | PMTAP_CALL_NEEDS_SLOT))
        call->thread = pmtap_thread_attach();
    if (call->thread)
        pmtap_timeline_keep_up(call->thread);
    else if (flags & PMTAP_CALL_NEEDS_SLOT && !pmtap_local.has_exited)
        pmtap_count_loss(NULL, PMTAP_LOSS_THREAD_CALLS, 1);
    return call->thread || !(flags & PMTAP_CALL_NEEDS_SLOT);
}

bool pmtap_call_enter(struct pmtap_call *call, unsigned flags)
{
    call->is_nested = pmtap_load(&pmtap_local.epoch) == PMTAP_EPOCH_CALLBACK;
    if (pmtap_unlikely(pmtap_is_inside_call()) &&
        !(call->is_nested && flags & PMTAP_CALL_BY_BACKEND)) {
        if (pmtap_acquire(&pmtap_gate.epoch) && !pmtap_local.is_pmtaps_own)
            pmtap_count_loss(NULL, PMTAP_LOSS_REENTERED, 1);
        return false;
    }
    pmtap_set_epoch(PMTAP_EPOCH_BUSY);
    call->saved_errno = errno;
    call->saved_floats = pmtap_floats_borrow();
    call->thread = NULL;
    if (is_recording(call, flags) && find_slot(call, flags))
        return true;
    pmtap_call_leave(call);
    return false;
}

static bool suits_fast_path(const struct pmtap_thread *thread)
{
    return thread->has_opened_backends && !pmtap_counters_have_listeners(thread) &&
           !thread->folded && !(thread->is_showing && pmtap_recorder.min_ticks) &&
           pmtap_clock_is_counter;
}

void pmtap_call_leave(const struct pmtap_call *call)
{
    uint64_t epoch = call->is_nested ? PMTAP_EPOCH_CALLBACK : PMTAP_EPOCH_GENERAL;
    pmtap_store(&pmtap_local.counted_epoch, PMTAP_EPOCH_GENERAL);
    if (call->thread && !call->is_nested) {
        pmtap_timeline_note(call->thread);
        bool is_fast = call->epoch && suits_fast_path(call->thread);
        if (is_fast && call->thread->readers) {
            pmtap_local.errno_address = &errno;
            pmtap_store(&pmtap_local.counted_epoch, call->epoch);
        } else if (is_fast) {
            epoch = call->epoch;
        }
    }
    pmtap_floats_return(call->saved_floats);
    errno = call->saved_errno;
    pmtap_set_epoch(epoch);
}

pmtap_id pmtap_call_name(const struct pmtap_call *call, const char *text, size_t length)
{
    if (!text) {
        pmtap_count_loss(call->thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
        return 0;
    }
    if (length > PMTAP_NAME_MAX)
        pmtap_count_loss(call->thread, PMTAP_LOSS_LONG_NAMES, 1);
    return pmtap_catalog_name(text, length);
}
