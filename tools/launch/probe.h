/* A child in which the command calls backends, because they may crash, hang, print, or do to a
 * process what the program must not inherit. */
#ifndef PMTAP_LAUNCH_PROBE_H
#define PMTAP_LAUNCH_PROBE_H

#include "reader/text.h"

#include <sys/types.h>

/* The kind of the notes of probe_begin. A task numbers its own from PROBE_FIRST_KIND. */
enum { PROBE_STAGE, PROBE_FIRST_KIND };

struct probe_note {
    int kind, number;
    char *name, *detail, *advice; /* empty where the child gave null */
};

struct probe {
    struct probe_note *notes;
    size_t note_count;
    char *output;      /* the start of what it wrote to stdout and stderr */
    const char *stage; /* the last that it began; empty if none */
    char *failure;     /* null if the task returned, else such as "crashed (Aborted)" */
    bool has_hung;

    pid_t pid; /* 0 once it has ended */
    int note_pipe, output_pipe;
    uint64_t deadline_ns;
    char *unread;
    size_t unread_length, received;
};

/* After pmtap_settings_apply. False, with a failure, if there is no child. */
bool probe_start(struct probe *probe, void (*task)(void *argument), void *argument);

/* Waits for all of them side by side. Kills one that spends three times io_timeout, or a second if
 * that is longer, in one stage. */
void probes_wait(struct probe *probes, size_t count);

void probe_free(struct probe *probe);

/* In the child. */
void probe_begin(const char *stage);
void probe_send(int kind, int number, const char *name, const char *detail, const char *advice);

#endif
