#include "schedule.h"

#include "backends.h"
#include "call.h"
#include "counters.h"
#include "entry.h"
#include "settings.h"
#include "thread.h"
#include "timeline.h"

/* Changed under the gate's schedule lock. */
static struct {
    uint64_t step, closed_ns, random;
    uint32_t state;
} schedule;

/* These may be set before recording starts. */
static bool is_paused;
static uint64_t given_rank;

static uint32_t wanted_state(void)
{
    const __typeof__(pmtap_settings.schedule) *plan = &pmtap_settings.schedule;
    uint64_t step = schedule.step, cycle = plan->wait + plan->warmup + plan->active;
    if (pmtap_load(&is_paused) || step < plan->skip_first)
        return PMTAP_PHASE_IDLE;
    step -= plan->skip_first;
    if ((plan->repeat && step / cycle >= plan->repeat) || step % cycle < plan->wait)
        return PMTAP_PHASE_IDLE;
    return step % cycle < plan->wait + plan->warmup ? PMTAP_PHASE_WARMUP : PMTAP_PHASE_ACTIVE;
}

uint64_t pmtap_schedule_rank(uint64_t launcher_rank)
{
    uint64_t rank = pmtap_load(&given_rank);
    return rank ? rank : launcher_rank;
}

bool pmtap_rank_wants_timeline(uint64_t rank)
{
    return pmtap_settings.timeline &&
           (!rank || pmtap_ranks_include(pmtap_settings.timeline_ranks, (uint32_t)rank - 1) > 0);
}

pmtap_phase pmtap_schedule_phase(void)
{
    return (pmtap_phase){sizeof(pmtap_phase), pmtap_load(&schedule.state),
                         pmtap_load(&schedule.step)};
}

bool pmtap_schedule_was_open_at(uint64_t begin_ns)
{
    return begin_ns < pmtap_load(&schedule.closed_ns);
}

static void move_window(bool is_open, uint64_t ticks)
{
    struct pmtap_arena_header *header = pmtap_recorder.arena.header;
    uint64_t edges = header->window_edges;
    if (edges % 2 == is_open)
        return;
    if (!is_open)
        pmtap_store(&schedule.closed_ns, pmtap_now_ns());
    pmtap_store(&header->window_ticks[edges % PMTAP_WINDOW_EDGES], ticks);
    pmtap_release(&header->window_edges, edges + 1);
    pmtap_gate_turn();
}

static void follow(struct pmtap_thread *thread, uint64_t ticks)
{
    bool has_timeline = pmtap_recorder.arena.header->has_timeline;
    uint32_t state = wanted_state();
    move_window(state == PMTAP_PHASE_ACTIVE && has_timeline, ticks);
    if (thread)
        pmtap_timeline_keep_up(thread);
    if (state == schedule.state)
        return;
    pmtap_store(&schedule.state, state);
    if (thread && has_timeline)
        pmtap_timeline_pair(thread, PMTAP_EVENT_PHASE, ticks, state, schedule.step);
    pmtap_backends_tell_phase(pmtap_schedule_phase());
}

void pmtap_schedule_start(void)
{
    uint64_t now = pmtap_ticks();
    schedule = (__typeof__(schedule)){.step = schedule.step, .random = now | 1};
    pmtap_recorder.arena.header->steps.last_end = now;
    /* Readers take a recording to start in the active phase, unless it says otherwise. */
    follow(wanted_state() == PMTAP_PHASE_ACTIVE ? NULL : pmtap_thread_attach(), now);
}

/* Past the table's size, each step replaces a sample with the chance that keeps them uniform. */
static void add_step(struct pmtap_steps *steps, uint64_t ticks)
{
    uint64_t count = steps->count, place = count;
    if (count >= PMTAP_STEP_SAMPLES) {
        schedule.random = schedule.random * UINT64_C(6364136223846793005) + 1;
        place = (schedule.random >> 16) % (count + 1);
    }
    if (place < PMTAP_STEP_SAMPLES)
        pmtap_store(&steps->samples[place], ticks);
    if (!count)
        pmtap_store(&steps->first, ticks);
    if (ticks > steps->slowest_ticks) {
        pmtap_store(&steps->slowest, schedule.step);
        pmtap_store(&steps->slowest_ticks, ticks);
    }
    pmtap_bump(&steps->total, ticks);
    pmtap_release(&steps->count, count + 1);
}

static bool lock(void)
{
    return pmtap_lock(&pmtap_gate.schedule_lock, pmtap_settings.io_timeout);
}

void pmtap_schedule_step(struct pmtap_thread *thread)
{
    if (!lock())
        return;
    struct pmtap_steps *steps = &pmtap_recorder.arena.header->steps;
    uint64_t now = pmtap_ticks(), ticks = pmtap_elapsed(steps->last_end, now);
    steps->last_end = now;
    add_step(steps, ticks);
    if (thread)
        pmtap_timeline_keep_up(thread);
    if (thread && thread->is_showing)
        pmtap_timeline_pair(thread, PMTAP_EVENT_STEP, now, schedule.step, ticks);
    pmtap_bump(&schedule.step, 1);
    follow(thread, now);
    pmtap_unlock(&pmtap_gate.schedule_lock);
    if (thread)
        pmtap_counters_announce(thread, false, 0, 0);
}

void pmtap_entry_step(void)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_STARTS | PMTAP_CALL_WANTS_SLOT))
        return;
    pmtap_schedule_step(call.thread);
    pmtap_call_leave(&call);
}

/* Before start-up there is nothing to do: it finds the new values. */
static void reconsider(void)
{
    struct pmtap_call call;
    if (!pmtap_call_enter(&call, PMTAP_CALL_WANTS_SLOT))
        return;
    if (lock()) {
        const struct pmtap_arena *arena = &pmtap_recorder.arena;
        uint64_t rank = pmtap_schedule_rank(arena->header->rank);
        pmtap_store(&arena->header->rank, rank);
        pmtap_store(&arena->header->has_timeline,
                    arena->sizes.blocks && pmtap_rank_wants_timeline(rank));
        follow(call.thread, pmtap_ticks());
        pmtap_unlock(&pmtap_gate.schedule_lock);
    }
    pmtap_call_leave(&call);
}

void pmtap_entry_set_paused(int is_paused_now)
{
    pmtap_store(&is_paused, is_paused_now != 0);
    reconsider();
}

void pmtap_entry_set_rank(int rank, int size)
{
    struct pmtap_call call;
    if (rank >= 0 && (size == 0 || rank < size)) {
        pmtap_store(&given_rank, (uint64_t)size << 32 | ((uint64_t)rank + 1));
        reconsider();
    } else if (pmtap_call_enter(&call, PMTAP_CALL_STARTS)) {
        pmtap_count_loss(call.thread, PMTAP_LOSS_BAD_ARGUMENTS, 1);
        pmtap_call_leave(&call);
    }
}
