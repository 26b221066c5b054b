#include "check/manners.h"

#include "check/code.h"
#include "sync.h"

#include <stdio.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static PMTAP_THREAD_LOCAL bool is_plugins_thread;

void manners_capture_stdout(void)
{
    int file = memfd_create("stdout", 0);
    if (file < 0 || dup2(file, STDOUT_FILENO) < 0)
        remark(UNCHECKED, "writing to stdout: this system has no memfd_create");
    if (file > STDOUT_FILENO)
        close(file);
}

void manners_give_thread_to_plugin(void)
{
    is_plugins_thread = true;
}

void manners_observe(struct manners *manners)
{
    memset(manners, 0, sizeof *manners);
    /* A thread with descriptors of its own would flush into another file. */
    manners->stdout_bytes = lseek(STDOUT_FILENO, 0, SEEK_CUR) + (long)__fpending(stdout);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0)
            manners->handlers[number] = action.sa_handler;
    }
    snprintf(manners->locale, sizeof manners->locale, "%s", setlocale(LC_ALL, NULL));
    if (is_plugins_thread)
        return;
    manners->thread_locale = uselocale((locale_t)0);
    pthread_sigmask(SIG_BLOCK, NULL, &manners->blocked);
    sched_getaffinity(0, sizeof manners->affinity, &manners->affinity);
}

static void complain(enum level level, const char *rule, enum callback callback, const char *what,
                     const char *cure)
{
    if (level == FAULT)
        breach(FAULT, rule, callback, "it %s; %s", what, cure);
    else
        breach(NOTE, rule, callback, "it, or a library that it loaded, %s", what);
}

static void compare_signal(const struct manners *before, const struct manners *after, int number,
                           enum callback callback)
{
    char what[64];
    void (*handler)(int) = after->handlers[number];
    if (handler != before->handlers[number]) {
        bool is_own = code_place(*(void **)&handler).owner == OWNER_PLUGIN;
        snprintf(what, sizeof what, "changes how signal %d is handled", number);
        complain(is_own ? FAULT : code_blame(), "signal", callback, what,
                 "signals belong to the application");
    } else if (sigismember(&before->blocked, number) != sigismember(&after->blocked, number)) {
        snprintf(what, sizeof what, "changes whether signal %d is blocked", number);
        complain(code_blame(), "signal", callback, what, "restore the mask before returning");
    }
}

void manners_expect_same(const struct manners *before, enum callback callback)
{
    struct manners after;
    manners_observe(&after);
    if (after.stdout_bytes > before->stdout_bytes)
        complain(code_blame(), "stdout", callback, "writes to stdout", "use host->log");
    for (int number = 1; number < NSIG; number++)
        compare_signal(before, &after, number, callback);
    if (strcmp(before->locale, after.locale) != 0 || before->thread_locale != after.thread_locale)
        complain(code_blame(), "locale", callback, "changes the locale",
                 "use newlocale, and the functions that take one");
    if (!CPU_EQUAL(&before->affinity, &after.affinity))
        complain(code_blame(), "affinity", callback, "changes the CPUs of the application's thread",
                 "only the backend's own thread may be moved");
}
