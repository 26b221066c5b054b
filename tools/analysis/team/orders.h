/* How the leader of a team, which alone runs the command, sets the other members to work. */
#ifndef PMTAP_ANALYSIS_ORDERS_H
#define PMTAP_ANALYSIS_ORDERS_H

#include "analysis/team/team.h"

enum team_task { TASK_NONE, TASK_IDENTIFY, TASK_SURVEY, TASK_WAITING };

/* Has the others start a task, and drop the one that they were at. `run` may be null; they get a
 * copy of it. Does nothing in another member, so a function that all call together can start with
 * it. */
void team_summon(enum team_task task, const struct run *run, unsigned flags);

/* The leader fetches what a member offers. An offer takes over the parcel, and returns false if the
 * task has been dropped. */
struct parcel team_fetch(uint32_t from);
bool team_offer(struct parcel *parcel);

/* The life of the other members. Returns when they are summoned to TASK_NONE. */
void team_serve(void);

#endif
