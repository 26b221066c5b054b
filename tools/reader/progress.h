/* A progress bar on stderr, for a person who waits at a terminal. For the main thread only. */
#ifndef PMTAP_READER_PROGRESS_H
#define PMTAP_READER_PROGRESS_H

#include <stdint.h>

/* Until this is called, the others do nothing; nor do they unless stderr is a terminal, or if
 * stdout is a pipe, whose reader may write to the same terminal. */
void progress_enable(void);

/* Names the descriptor that the command's result goes to. */
void progress_mind_output(int descriptor);

/* A stage of `total` units of any kind. `label` is a literal such as "reading timelines".
 * A stage within another one fills the outer one's next unit, and does not show its label. */
void progress_begin(const char *label, uint64_t total);
void progress_end(void);

/* For a stage during which the result is written: it is not shown if that goes to a terminal. */
void progress_begin_writing(const char *label, uint64_t total);

/* Reads a clock, so call it for a file or a chunk, and not for an event. */
void progress_advance(uint64_t units);

/* A stage in one call, for work that is interleaved with its like. progress_erase ends it. */
void progress_show(const char *label, uint64_t done, uint64_t total);

/* Before anything else is written to the terminal. The end of a stage does this too. */
void progress_erase(void);

#endif
