/* Tells a signal that was sent to this process from one that was sent to its whole group or job,
 * which the program has then had already. The kernel does not say; an idle child can. */
#ifndef PMTAP_LAUNCH_WITNESS_H
#define PMTAP_LAUNCH_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; /* 0: there is none */
    int socket;
};

/* Call with all signals blocked. `argv` is any tail of main's. */
void witness_start(struct witness *witness, char **argv);
void witness_stop(struct witness *witness);

/* Whether the witness got that signal too, from the same sender. */
bool witness_saw(struct witness *witness, const siginfo_t *signal);

/* Drops what only the witness got, lest it be mistaken for a later signal. */
void witness_forget(const struct witness *witness);

/* Closes every descriptor from `first` on. */
void close_from(int first);

#endif
