#include "slots.h"

enum { PLACE_BITS = 16 };

uint64_t slots_take(struct slots *slots)
{
    if (slots->taken++ >= slots->limit) {
        slots->taken--;
        return 0;
    }
    /* Starting from the latest keeps most programs within the table's first page. */
    uint32_t place = atomic_load_explicit(&slots->latest, memory_order_relaxed);
    for (;; place = (place + 1) % slots->limit) {
        uint64_t turn = slots->turns[place];
        if (turn % 2 == 0 &&
            atomic_compare_exchange_strong(&slots->turns[place], &turn, turn + 1)) {
            atomic_store_explicit(&slots->latest, place, memory_order_relaxed);
            return (turn + 1) << PLACE_BITS | place;
        }
    }
}

bool slots_hold(const struct slots *slots, uint64_t handle)
{
    uint64_t turn = handle >> PLACE_BITS;
    return turn % 2 && slots_place(handle) < slots->limit &&
           slots->turns[slots_place(handle)] == turn;
}

bool slots_free(struct slots *slots, uint64_t handle)
{
    uint64_t turn = handle >> PLACE_BITS;
    if (!atomic_compare_exchange_strong(&slots->turns[slots_place(handle)], &turn, turn + 1))
        return false;
    atomic_store_explicit(&slots->latest, slots_place(handle), memory_order_relaxed);
    slots->taken--;
    return true;
}
