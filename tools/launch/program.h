/* The program as a child that cannot tell it has one more parent. */
#ifndef PMTAP_LAUNCH_PROGRAM_H
#define PMTAP_LAUNCH_PROGRAM_H

#include "launch/witness.h"

struct program {
    pid_t pid;
    struct sigaction inherited_child_action;
    struct witness witness;
    int stop_asked; /* the signal, until SIGCONT */
    bool is_stopped;
};

/* Before any other child or descriptor is made. */
void program_prepare(struct program *program);

/* Returns an exit status, as a shell's, and has reported any failure. On success all signals are
 * blocked, and of the inherited descriptors this process keeps only stderr. */
int program_start(struct program *program, char **argv);

/* Passes signals on until the program ends, and returns its wait status. */
int program_wait(struct program *program);

/* Dies of the program's signal, or else returns its exit status. */
int program_end_alike(int wait_status);

/* The file that execvp runs, which the caller frees; or null. */
char *program_find(const char *name);

#endif
