#include "check/actor.h"

#include "check/ledger.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *serve(void *argument)
{
    struct actor *actor = argument;
    for (take(&actor->asked); actor->job; take(&actor->asked)) {
        actor->job(actor->state);
        sem_post(&actor->done);
    }
    return NULL;
}

void actor_start(struct actor *actor, void *state)
{
    actor->state = state;
    sem_init(&actor->asked, 0, 0);
    sem_init(&actor->done, 0, 0);
    int error = pthread_create(&actor->thread, NULL, serve, actor);
    if (!error)
        return;
    remark(UNCHECKED, "the life cycle: cannot start a thread: %s", strerror(error));
    ledger->trial.has_finished = true;
    _exit(EXIT_SUCCESS);
}

void actor_ask(struct actor *actor, actor_job *job)
{
    actor->job = job;
    sem_post(&actor->asked);
}

void actor_await(struct actor *actor)
{
    take(&actor->done);
}

void actor_do(struct actor *actor, actor_job *job)
{
    actor_ask(actor, job);
    actor_await(actor);
}

void actor_stop(struct actor *actor)
{
    actor_ask(actor, NULL);
    pthread_join(actor->thread, NULL);
}
