#include "check/measured.h"

#include "check/call.h"
#include "check/host.h"
#include "check/life.h"
#include "check/load.h"
#include "check/records.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, FENCE_BYTES = 256, FENCE = 0xa5, LONG_WORK = 12 };

#define UNFILLED UINT64_C(0xa5c3a5c3a5c3a5c3)

static bool has_read_any;

static void check_fence(const struct measured *thread, enum callback callback)
{
    uint8_t *fence = thread->state + backend->thread_bytes;
    for (size_t i = 0; i < FENCE_BYTES; i++) {
        if (fence[i] != FENCE)
            breach(FAULT, "overrun", callback,
                   "it writes past the %u bytes of a thread's state; raise thread_bytes",
                   backend->thread_bytes);
        fence[i] = FENCE;
    }
}

#define CALL_WITH_STATE(thread, callback, statement) \
    do {                                             \
        CALL(callback, statement);                   \
        check_fence(thread, callback);               \
    } while (0)

static void compare_slots(struct measured *thread, const uint64_t *slots)
{
    for (uint32_t slot = 0; slot < host_slot_count(); slot++) {
        if (slots[slot] == UNFILLED)
            breach(FAULT, "slot", IN_THREAD_READ,
                   "it succeeds without filling slot %u, '%s'; fill each one, or return an error",
                   slot, host_slot_name(slot));
        else if (thread->has_reading && thread->latest[slot] != UNFILLED &&
                 (int64_t)(slots[slot] - thread->latest[slot]) < 0)
            breach(FAULT, "backwards", IN_THREAD_READ,
                   "'%s' fell from %llu to %llu; give a running total, widened to 64 bits",
                   host_slot_name(slot), (unsigned long long)thread->latest[slot],
                   (unsigned long long)slots[slot]);
        thread->latest[slot] = slots[slot];
    }
    thread->has_reading = true;
    pmtap_store(&has_read_any, true);
}

static void read_slots(struct measured *thread)
{
    uint64_t slots[2 * PMTAP_COLUMN_LIMIT];
    int status;
    if (!host_slot_count())
        return;
    for (uint32_t slot = 0; slot < 2 * PMTAP_COLUMN_LIMIT; slot++)
        slots[slot] = UNFILLED;
    CALL_WITH_STATE(thread, IN_THREAD_READ,
                    status = backend->thread_read(life_self(), thread->state, slots));
    for (uint32_t slot = host_slot_count(); slot < 2 * PMTAP_COLUMN_LIMIT; slot++)
        if (slots[slot] != UNFILLED)
            breach(FAULT, "overrun", IN_THREAD_READ,
                   "it writes slot %u and has %u; fill only those that add_slot gave", slot,
                   host_slot_count());
    host_expect_reason((struct said){0}, IN_THREAD_READ, status);
    if (status >= 0)
        compare_slots(thread, slots);
}

static void announce(struct measured *thread, bool is_begin, uint64_t token, const char *name)
{
    pmtap_phase phase = life_phase();
    if (backend->thread_step && thread->step != phase.step)
        CALL_WITH_STATE(thread, IN_THREAD_STEP,
                        backend->thread_step(life_self(), thread->state, &phase));
    thread->step = phase.step;
    if (backend->region_edge)
        CALL_WITH_STATE(thread, is_begin ? IN_REGION_BEGIN : IN_REGION_END,
                        backend->region_edge(life_self(), thread->state, is_begin, token, name));
}

static uint64_t begin(struct measured *thread, const char *name)
{
    uint64_t token = records_new_token();
    announce(thread, true, token, name);
    read_slots(thread);
    host_set_token(token);
    return token;
}

static void end(struct measured *thread, const char *name, uint64_t token, uint64_t outer_token)
{
    read_slots(thread);
    host_set_token(outer_token);
    announce(thread, false, token, name);
}

void measured_work_briefly(void *state)
{
    struct measured *thread = state;
    if (!thread->is_open)
        return;
    uint64_t outer = begin(thread, "outer");
    end(thread, "inner", begin(thread, "inner"), outer);
    end(thread, "outer", outer, 0);
}

void measured_work_long(void *state)
{
    for (int round = 0; round < LONG_WORK; round++)
        measured_work_briefly(state);
}

/* For a thread's failure, one reason in the whole process will do. */
static void open_thread(void *state)
{
    struct measured *thread = state;
    uint32_t tid = pmtap_thread_id();
    int status = PMTAP_OK;
    if (backend->thread_open)
        CALL_WITH_STATE(thread, IN_THREAD_OPEN,
                        status = backend->thread_open(life_self(), thread->state, tid));
    if (status != PMTAP_E_ABSENT) /* which declines the thread */
        host_expect_reason((struct said){0}, IN_THREAD_OPEN, status);
    thread->is_open = status >= 0;
}

static void close_thread(void *state)
{
    struct measured *thread = state;
    if (thread->is_open && backend->thread_close)
        CALL_WITH_STATE(thread, IN_THREAD_CLOSE, backend->thread_close(life_self(), thread->state));
}

void measured_come(struct measured *thread)
{
    size_t size = pmtap_round_up((size_t)backend->thread_bytes + FENCE_BYTES, ALIGNMENT);
    *thread = (struct measured){.state = aligned_alloc(ALIGNMENT, size)};
    memset(thread->state, 0, backend->thread_bytes);
    memset(thread->state + backend->thread_bytes, FENCE, FENCE_BYTES);
    actor_start(&thread->actor, thread);
    actor_do(&thread->actor, open_thread);
}

/* The state is not freed: the core's outlives its thread too. */
void measured_go(struct measured *thread)
{
    actor_do(&thread->actor, close_thread);
    actor_stop(&thread->actor);
}

void measured_tell_gaps(void)
{
    if (backend->thread_read && !pmtap_load(&has_read_any))
        remark(UNCHECKED, "thread counters: it read none");
}
