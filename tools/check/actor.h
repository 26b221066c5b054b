/* A thread that does one job at a time, so that a trial decides which calls overlap. */
#ifndef PMTAP_CHECK_ACTOR_H
#define PMTAP_CHECK_ACTOR_H

#include <pthread.h>
#include <semaphore.h>

typedef void actor_job(void *state);

struct actor {
    pthread_t thread;
    sem_t asked, done;
    actor_job *job;
    void *state;
};

void actor_start(struct actor *actor, void *state);
void actor_ask(struct actor *actor, actor_job *job);
void actor_await(struct actor *actor);
void actor_do(struct actor *actor, actor_job *job);
void actor_stop(struct actor *actor);

#endif
