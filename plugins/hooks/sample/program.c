/* The sample hook: starts recording in a program as it is, and makes all of it one region. */
#include "late_start.h"
#include "starter.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <pmtap_hook.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))
#define FIND_NEXT(pointer, name) (*(void **)&(pointer) = dlsym(RTLD_NEXT, name))

enum { NAMESPACE_ATTEMPTS = 100 };

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void (*init)(void),
                           void (*fini)(void), void (*loader_fini)(void), void *stack_end);

extern int PMPI_Init(int *argc, char ***argv) __attribute__((weak));

/* Found before main, since a signal handler may fork. */
static pid_t (*next_fork)(void);

static struct {
    main_function *main;
    bool is_watched;
    char name[256];
    pthread_key_t first_thread; /* set on the thread that ran main, or that fork left */
    pmtap_id region;            /* if that thread holds it */
} program;

/* Each copy of pmtap carries a note. The program is the first object. */
static int look_for_note(struct dl_phdr_info *object, size_t size, void *has_note)
{
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_NOTE && memmem((const void *)(object->dlpi_addr + part->p_vaddr),
                                              part->p_memsz, "pmtap", sizeof "pmtap"))
            *(bool *)has_note = true;
    return 1;
}

/* Such a program records anyway, and its own regions and calls belong inside the whole. */
static bool links_pmtap_or_mpi(void)
{
    bool has_note = false;
    dl_iterate_phdr(look_for_note, &has_note);
    return has_note || PMPI_Init;
}

/* A shell's work is its commands', and each would pay for the fork of a recording process. */
static bool is_shell(void)
{
    static const char *const names[] = {"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(program_invocation_short_name, names[i]) == 0)
            return true;
    return false;
}

static bool is_set(const char *variable)
{
    const char *value = secure_getenv(variable);
    return value && *value;
}

static void begin(bool is_at_once)
{
    program.region = 0;
    pthread_setspecific(program.first_thread, &program);
    if (is_at_once || !starter_launch(program.name)) {
        program.region = pmtap_region(program.name);
        pmtap_enter(program.region);
    }
}

static void leave_region(void)
{
    if (program.region)
        pmtap_leave(program.region);
    program.region = 0;
}

/* If another thread exits, the region stays unfinished. */
static void end_at_exit(void)
{
    if (pthread_getspecific(program.first_thread))
        leave_region();
    starter_dismiss();
}

/* After pthread_exit, the starter would keep the process alive. The threads that go on are the
 * program's work, so a process that has not started to record does so now. */
static void end_with_thread(void *unused)
{
    (void)unused;
    leave_region();
    starter_join();
    pmtap_init(NULL);
}

/* Unlike a constructor, this runs once all libraries are ready, and its exit handler before their
 * destructors, one of which ends the recording. */
static int watch_main(int argc, char **argv, char **environment)
{
    const int saved_errno = errno;
    program.is_watched = (is_set("PMTAP_OUTPUT") || is_set("PMTAP_CONFIG")) && !is_shell() &&
                         pthread_key_create(&program.first_thread, end_with_thread) == 0;
    if (program.is_watched) {
        const char *name = program_invocation_short_name;
        snprintf(program.name, sizeof program.name, "%s", *name ? name : "program");
        begin(!late_start_applies() || links_pmtap_or_mpi());
        atexit(end_at_exit);
    }
    errno = saved_errno;
    return program.main(argc, argv, environment);
}

EXPORT start_function start_main __asm__("__libc_start_main");

int start_main(main_function *main, int argc, char **argv, void (*init)(void), void (*fini)(void),
               void (*loader_fini)(void), void *stack_end)
{
    start_function *real;
    FIND_NEXT(real, "__libc_start_main");
    FIND_NEXT(next_fork, "fork");
    program.main = main;
    return real(watch_main, argc, argv, init, fini, loader_fini, stack_end);
}

static void after_fork(bool is_child)
{
    const int saved_errno = errno;
    starter_after_fork(is_child);
    if (is_child && program.is_watched)
        begin(!late_start_applies());
    errno = saved_errno;
}

EXPORT pid_t fork(void)
{
    if (!next_fork)
        FIND_NEXT(next_fork, "fork");
    starter_before_fork();
    const pid_t child = next_fork();
    after_fork(child == 0);
    return child;
}

/* It forks within the C library, and so not through the above. */
EXPORT int daemon(int nochdir, int noclose)
{
    int (*real)(int, int);
    const pid_t parent = getpid();
    FIND_NEXT(real, "daemon");
    starter_before_fork();
    const int result = real(nochdir, noclose);
    after_fork(getpid() != parent);
    return result;
}

/* Some namespaces admit only a process with one thread, so pmtap's have to go. The kernel counts a
 * thread for a moment after it has been joined. */
static bool should_try_again(int result, int *attempts)
{
    if (result == 0 || errno != EINVAL || !program.is_watched || ++*attempts > NAMESPACE_ATTEMPTS)
        return false;
    if (*attempts == 1) {
        pmtap_hook_warn("recording ends here, since the program enters a namespace that admits no "
                        "threads");
        end_at_exit();
        starter_join();
        pmtap_finalize();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return true;
}

EXPORT int unshare(int flags)
{
    int (*real)(int), result, attempts = 0;
    FIND_NEXT(real, "unshare");
    do
        result = real(flags);
    while (flags & CLONE_NEWUSER && should_try_again(result, &attempts));
    return result;
}

EXPORT int setns(int fd, int nstype)
{
    int (*real)(int, int), result, attempts = 0;
    FIND_NEXT(real, "setns");
    do
        result = real(fd, nstype);
    while (should_try_again(result, &attempts));
    return result;
}
