/* Once main has called pthread_exit, a process lives as long as any thread does, pmtap's too.
 * The keeper is a thread that ends the recording when only pmtap's remain. It shares the
 * application's descriptors, so that they are still there when it runs the exit handlers. */
#ifndef PMTAP_KEEPER_H
#define PMTAP_KEEPER_H

void pmtap_keeper_start(void);
void pmtap_keeper_stop(void);

/* In a forked child. */
void pmtap_keeper_forget(void);

#endif
