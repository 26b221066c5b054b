/* Looks after the recordings of one run. It has a thread of its own, so that a file system that
 * hangs holds up neither signals nor, for longer than io_timeout, the program's status. */
#ifndef PMTAP_LAUNCH_KEEPER_H
#define PMTAP_LAUNCH_KEEPER_H

#include "reader/map.h"

#include <pthread.h>
#include <semaphore.h>

struct keeper {
    const char *tree, *program;
    struct lines hooks;        /* variables through which backends enter a program */
    struct lines chosen_hooks; /* with --hook */
    bool is_output_new, is_quiet;

    int wait_status;
    struct names strangers; /* arenas that need no second look */
    size_t alive, problems;
    bool has_thread, is_done;
    pthread_t thread;
    sem_t program_ended, progress;
};

/* Starts recovering the run's processes as they die. Call with all signals blocked. */
void keeper_start(struct keeper *keeper);

/* Recovers the rest and prints the summary. If this gives up, it returns false, and the process
 * must end without running exit handlers. */
bool keeper_finish(struct keeper *keeper, int wait_status);

#endif
