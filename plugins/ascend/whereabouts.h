/* Which region a thread was in at a time, for msPTI tells of a call only afterwards. Its own means
 * do not serve: its stack of external ids is one for all threads, and its callbacks miss most
 * launches and carry no correlation id. */
#ifndef PMTAP_ASCEND_WHEREABOUTS_H
#define PMTAP_ASCEND_WHEREABOUTS_H

#include <pmtap_plugin.h>
#include <stdbool.h>

/* Remembers the last `edges` of each thread, and as many copies. */
bool whereabouts_open(const pmtap_host *host, size_t edges);

/* These serve the backend's callbacks, with `thread` as the host's state. */
enum { WHEREABOUTS_THREAD_BYTES = sizeof(void *) };
int whereabouts_thread_open(void *thread, uint32_t tid);
void whereabouts_region_edge(void *thread, bool is_begin, uint64_t token);
void whereabouts_thread_close(void *thread);

/* The calling thread is about to copy or fill. Those records name no thread. */
void whereabouts_note_transfer(void);

/* False if the token is not known. */
bool whereabouts_of_thread(uint32_t tid, uint64_t time_ns, uint64_t *token);
bool whereabouts_of_transfer(uint64_t begin_ns, uint64_t *token);

/* Whether the program has regions, and yet some launches came from a thread with none. */
bool whereabouts_saw_helper_thread(void);

#endif
