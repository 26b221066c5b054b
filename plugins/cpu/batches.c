#include "batches.h"

enum { FIRST_TURN = 1 };

static bool is_paused(const struct batch *batch, const struct open_batches *open)
{
    return batch->turn && batch->turn != open->turn;
}

void pmtap_cpu_close_batches(struct open_batches *open)
{
    pmtap_cpu_close_counters(open->counters, open->counter_count);
    open->counter_count = 0;
}

int pmtap_cpu_open_batches(const struct plan *plan, struct open_batches *open, pid_t tid)
{
    open->counter_count = 0;
    open->turn = FIRST_TURN;
    for (unsigned i = 0; i < plan->batch_count; i++) {
        const struct batch *batch = &plan->batches[i];
        const struct target target = {tid, plan->heirs, is_paused(batch, open)};
        struct counter **members = &open->counters[batch->first];
        int error = pmtap_cpu_open_group(&plan->codes[batch->first], batch->count, target, members);
        if (error) {
            pmtap_cpu_close_batches(open);
            return error;
        }
        open->counter_count += batch->count;
        /* On a hybrid CPU, a move in mid-read could name a register that the new core lacks. */
        if (!batch->has_software && !plan->is_hybrid && plan->heirs == NO_HEIRS)
            pmtap_cpu_map_group(members, batch->count);
    }
    return 0;
}

void pmtap_cpu_take_turn(const struct plan *plan, struct open_batches *open, unsigned turn)
{
    const struct batch *const end = plan->batches + plan->batch_count;
    if (turn == open->turn)
        return;
    /* After a failure the turn stays, so that reads fail too. */
    for (const struct batch *batch = plan->batches; batch < end; batch++)
        if (batch->turn == open->turn &&
            !pmtap_cpu_pause_group(&open->counters[batch->first], batch->count))
            return;
    open->turn = turn;
    for (const struct batch *batch = plan->batches; batch < end; batch++)
        if (batch->turn == turn)
            pmtap_cpu_resume_group(open->counters[batch->first]);
}

static bool read_pages(struct counter *const *members, unsigned count, uint64_t *words)
{
    struct counter_times times;
    if (!read_page(members[0]->page, &words[WORD_FIRST_COUNT], &times))
        return false;
    words[WORD_ENABLED] = times.enabled;
    words[WORD_RUNNING] = times.running;
    for (unsigned i = 1; i < count; i++)
        if (!read_page(members[i]->page, &words[group_words(i)], NULL))
            return false;
    return true;
}

/* Not inlined, so that the plain read() path has few registers to save. */
__attribute__((noinline)) bool pmtap_cpu_read_mapped_group(struct counter *const *members,
                                                           unsigned count, uint64_t *words)
{
    if (!read_pages(members, count, words) && !read_group(members[0], count, words))
        return false;
    keep_times_rising(members[0], words);
    return true;
}

static void recall(struct counter *const *members, unsigned count, uint64_t *words)
{
    words[WORD_ENABLED] = members[0]->latest.enabled;
    words[WORD_RUNNING] = members[0]->latest.running;
    for (unsigned i = 0; i < count; i++)
        words[group_words(i)] = members[i]->paused_count;
}

static void add_to_original(const struct batch *copy, uint64_t *words)
{
    words[copy->adds_to + WORD_RUNNING] += words[copy->word + WORD_RUNNING];
    for (unsigned i = 0; i < copy->count; i++)
        words[copy->adds_to + group_words(i)] += words[copy->word + group_words(i)];
}

bool pmtap_cpu_read_batches(const struct plan *plan, const struct open_batches *open,
                            uint64_t *words)
{
    words[WORD_ALL_TURNS] = 0;
    for (unsigned i = 0; i < plan->batch_count; i++) {
        const struct batch *batch = &plan->batches[i];
        if (is_paused(batch, open))
            recall(&open->counters[batch->first], batch->count, &words[batch->word]);
        else if (!read_batch(batch, open, words))
            return false;
        if (batch->adds_to)
            add_to_original(batch, words);
        else if (batch->turn)
            words[WORD_ALL_TURNS] += words[batch->word + WORD_ENABLED];
    }
    return true;
}
