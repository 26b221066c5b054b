/* Starts the recorder in a process that has proved not to be a short command. Without a signal that
 * takes a thread, which then holds the program's region. */
#ifndef PMTAP_HOOK_SAMPLE_STARTER_H
#define PMTAP_HOOK_SAMPLE_STARTER_H

#include <stdbool.h>

/* Returns false if there is no thread to be had. */
bool starter_launch(const char *region_name);

/* Ends the region, or sees to it that there will be none. */
void starter_dismiss(void);

/* As starter_dismiss, and the thread has ended when it returns. */
void starter_join(void);

/* Keep a fork out of the recorder's start-up, which a child could not finish. The child has no
 * starter. */
void starter_before_fork(void);
void starter_after_fork(bool is_child);

#endif
