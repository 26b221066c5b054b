#include "whereabouts.h"

#include "history.h"

#include <pthread.h>

enum { LANE_COUNT = 32, DEPTH_LIMIT = 256 };

/* It outlives its thread, whose launches may not have been seen yet, until another needs it. */
struct lane {
    _Alignas(64) atomic_bool is_taken;
    _Atomic uint32_t tid;
    struct history history;
    unsigned depth;
    uint64_t tokens[DEPTH_LIMIT + 1]; /* by depth */
};

static struct {
    const pmtap_host *host;
    struct lane *lanes;
    atomic_uint claims;
    atomic_bool has_forgotten_threads, has_seen_stranger;
    struct history transfers;
} whereabouts;
static pthread_mutex_t transferring = PTHREAD_MUTEX_INITIALIZER;

bool whereabouts_open(const pmtap_host *host, size_t edges)
{
    whereabouts.host = host;
    whereabouts.lanes = host->reserve(host, LANE_COUNT * sizeof *whereabouts.lanes);
    bool has_room = whereabouts.lanes && history_open(&whereabouts.transfers, host, edges);
    for (int i = 0; has_room && i < LANE_COUNT; i++)
        has_room = history_open(&whereabouts.lanes[i].history, host, edges);
    return has_room;
}

int whereabouts_thread_open(void *thread, uint32_t tid)
{
    for (int tries = 0; tries < LANE_COUNT; tries++) {
        unsigned claim = whereabouts.claims++;
        struct lane *lane = &whereabouts.lanes[claim % LANE_COUNT];
        if (claim >= LANE_COUNT)
            whereabouts.has_forgotten_threads = true;
        if (atomic_exchange(&lane->is_taken, true))
            continue;
        lane->tid = tid;
        lane->history.count = 0;
        lane->depth = 0;
        *(struct lane **)thread = lane;
        return PMTAP_OK;
    }
    return PMTAP_E_ABSENT;
}

void whereabouts_region_edge(void *thread, bool is_begin, uint64_t token)
{
    struct lane *lane = *(struct lane **)thread;
    if (is_begin)
        lane->depth++;
    else if (lane->depth)
        lane->depth--;
    if (lane->depth > DEPTH_LIMIT)
        return;
    if (is_begin)
        lane->tokens[lane->depth] = token;
    history_add(&lane->history, whereabouts.host->now_ns(), lane->tokens[lane->depth]);
}

void whereabouts_thread_close(void *thread)
{
    (*(struct lane **)thread)->is_taken = false;
}

void whereabouts_note_transfer(void)
{
    const pmtap_host *host = whereabouts.host;
    uint64_t token = host->token(host, 0);
    pthread_mutex_lock(&transferring);
    history_add(&whereabouts.transfers, host->now_ns(), token);
    pthread_mutex_unlock(&transferring);
}

bool whereabouts_of_thread(uint32_t tid, uint64_t time_ns, uint64_t *token)
{
    for (struct lane *lane = whereabouts.lanes; lane < whereabouts.lanes + LANE_COUNT; lane++) {
        if (lane->tid == tid)
            return history_at(&lane->history, time_ns, token) && lane->tid == tid;
    }
    if (whereabouts.has_forgotten_threads)
        return false;
    if (whereabouts.claims)
        whereabouts.has_seen_stranger = true;
    *token = 0;
    return true;
}

bool whereabouts_of_transfer(uint64_t begin_ns, uint64_t *token)
{
    return history_near(&whereabouts.transfers, begin_ns, token);
}

bool whereabouts_saw_helper_thread(void)
{
    return whereabouts.has_seen_stranger;
}
