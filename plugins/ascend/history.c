#include "history.h"

bool history_open(struct history *history, const pmtap_host *host, size_t capacity)
{
    history->changes = host->reserve(host, capacity * sizeof *history->changes);
    history->capacity = capacity;
    history->count = 0;
    return history->changes;
}

static struct change *change_at(const struct history *history, uint64_t index)
{
    return &history->changes[index % history->capacity];
}

/* The releases pair with the readers' loads: who sees a change overwritten sees the count too. */
void history_add(struct history *history, uint64_t time_ns, uint64_t value)
{
    uint64_t count = atomic_load_explicit(&history->count, memory_order_relaxed);
    struct change *change = change_at(history, count);
    atomic_store_explicit(&change->time_ns, time_ns, memory_order_release);
    atomic_store_explicit(&change->value, value, memory_order_release);
    atomic_store_explicit(&history->count, count + 1, memory_order_release);
}

/* The index of the first change after a time, among the `count` that there were. */
static uint64_t first_after(const struct history *history, uint64_t count, uint64_t time_ns)
{
    uint64_t low = count > history->capacity ? count - history->capacity : 0, high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (change_at(history, middle)->time_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Ask after reading. The writer may be at work on the oldest place. */
static bool still_knows(struct history *history, uint64_t next)
{
    return history->count - (next ? next - 1 : 0) < history->capacity;
}

bool history_at(struct history *history, uint64_t time_ns, uint64_t *value)
{
    uint64_t next = first_after(history, history->count, time_ns);
    uint64_t found = next ? change_at(history, next - 1)->value : 0;
    if (!still_knows(history, next))
        return false;
    *value = found;
    return true;
}

bool history_near(struct history *history, uint64_t time_ns, uint64_t *value)
{
    uint64_t count = history->count, next = first_after(history, count, time_ns);
    if (!count)
        return false;
    bool is_next_nearer =
        !next || (next < count && change_at(history, next)->time_ns - time_ns <
                                      time_ns - change_at(history, next - 1)->time_ns);
    uint64_t found = change_at(history, is_next_nearer ? next : next - 1)->value;
    if (!still_knows(history, next))
        return false;
    *value = found;
    return true;
}
