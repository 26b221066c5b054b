#include "analysis/team/orders.h"

#include "analysis/messages/communication.h"
#include "analysis/team/file_division.h"
#include "analysis/team/process_reading.h"
#include "reader/memory.h"
#include "reader/runs.h"

#include <stdlib.h>

struct order {
    enum team_task task;
    unsigned flags;
};

/* An order that came in place of the request for an offer, which is an empty parcel. */
static struct parcel early_order;

static void note_run(struct notes *notes, struct run *run)
{
    NOTE(notes, *run);
    note_text(notes, &run->id);
    size_t count = run->count + run->left_out;
    if (notes->are_given)
        run->recordings = allocate(count, sizeof(struct recording *));
    for (size_t i = 0; i < count; i++) {
        if (notes->are_given)
            run->recordings[i] = allocate(1, sizeof(struct recording));
        note_recording(notes, run->recordings[i]);
    }
}

static void free_given_run(struct run *run)
{
    for (size_t i = 0; i < run->count + run->left_out; i++) {
        recording_free(run->recordings[i]);
        free(run->recordings[i]);
    }
    run_free(run);
}

void team_summon(enum team_task task, const struct run *run, unsigned flags)
{
    if (team_size() == 1 || !team_leads())
        return;
    const struct order order = {task, flags};
    struct notes notes = {0};
    for (uint32_t member = LEADER + 1; member < team_size(); member++) {
        parcel_put(&notes.parcel, &order, sizeof order);
        team_send(member, &notes.parcel);
    }
    if (run) {
        divide_run(run);
        struct run copy = *run;
        note_run(&notes, &copy);
    }
    team_announce(&notes.parcel);
    parcel_free(&notes.parcel);
}

struct parcel team_fetch(uint32_t from)
{
    team_send(from, &(struct parcel){0});
    return team_receive(from);
}

bool team_offer(struct parcel *parcel)
{
    early_order = team_receive(LEADER);
    if (early_order.length)
        return false;
    team_send(LEADER, parcel);
    return true;
}

static struct order next_order(struct run *run)
{
    struct notes notes = {early_order.length ? early_order : team_receive(LEADER), true};
    early_order = (struct parcel){0};
    struct order order;
    NOTE(&notes, order);
    parcel_free(&notes.parcel);
    team_announce(&notes.parcel);
    if (notes.parcel.length)
        note_run(&notes, run);
    parcel_free(&notes.parcel);
    return order;
}

void team_serve(void)
{
    struct run run = {0};
    for (struct order order; (order = next_order(&run)).task != TASK_NONE;) {
        if (order.task == TASK_IDENTIFY)
            identify_together(NULL, 0);
        else if (order.task == TASK_SURVEY)
            read_for_leader(&run, order.flags);
        else
            communication_assist(&run);
        free_given_run(&run);
    }
}
