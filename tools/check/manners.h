/* The state of the application that a plugin must leave as it was. */
#ifndef PMTAP_CHECK_MANNERS_H
#define PMTAP_CHECK_MANNERS_H

#include "check/ledger.h"

#include <locale.h>
#include <sched.h>
#include <signal.h>

struct manners {
    long stdout_bytes;
    void (*handlers[NSIG])(int);
    char locale[256];

    /* Of the calling thread. */
    locale_t thread_locale;
    sigset_t blocked;
    cpu_set_t affinity;
};

/* Keeps the plugin's output apart from the command's, where it can be measured. */
void manners_capture_stdout(void);

/* Spares the calling thread's own state from the comparison. */
void manners_give_thread_to_plugin(void);

void manners_observe(struct manners *manners);
void manners_expect_same(const struct manners *before, enum callback callback);

#endif
