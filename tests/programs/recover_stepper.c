/* Shows what a kill at every instruction would leave behind.
 *
 *   recover_stepper SCENE PAIRS DIRECTORY
 *
 * A child records PAIRS calls, then plays a scene one instruction at a time while its other
 * threads stand still; in the scene "flush", it is those that are stepped. Whenever its arena or
 * its recording has changed, both are copied to DIRECTORY/N.arena and DIRECTORY/N.pmtap.
 * The status is 77 if tracing is not allowed. */
#include <fcntl.h>
#include <glob.h>
#include <pmtap.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_TRACE = 77, FILE_LIMIT = 1 << 20, THREAD_LIMIT = 16 };

static void work(long pairs)
{
    while (pairs--) {
        PMTAP_BEGIN("work");
        PMTAP_END("work");
    }
}

static void nest(void)
{
    PMTAP_BEGIN("outer");
    pmtap_count("items", 7);
    work(2);
    PMTAP_BEGIN("middle");
    PMTAP_BEGIN("forgotten");
    PMTAP_END("outer");
}

static void play(const char *scene)
{
    if (strcmp(scene, "pairs") == 0) {
        work(12);
    } else if (strcmp(scene, "nest") == 0) {
        nest();
        nest();
    } else if (strcmp(scene, "pause") == 0) {
        PMTAP_BEGIN("outer");
        pmtap_pause();
        work(1);
        pmtap_resume();
        work(1);
    } else {
        pmtap_flush();
    }
}

static _Noreturn void act(const char *scene, long pairs, int director)
{
    char cue = 0;
    PMTAP_BEGIN("main");
    pmtap_step();
    pmtap_flush();
    if (write(director, &cue, 1) != 1 || read(director, &cue, 1) != 1)
        _exit(1);
    work(pairs);
    raise(SIGUSR1);
    play(scene);
    raise(SIGUSR2);
    _exit(1);
}

struct watched {
    const char *variable, *extension;
    char path[4096], bytes[FILE_LIMIT];
    int descriptor;
    size_t size;
};

static struct watched files[] = {{.variable = "PMTAP_ARENA_DIR", .extension = "arena"},
                                 {.variable = "PMTAP_OUTPUT", .extension = "pmtap"}};

static void watch(struct watched *file)
{
    glob_t found;
    snprintf(file->path, sizeof file->path, "%s/*.%s", getenv(file->variable), file->extension);
    if (glob(file->path, 0, NULL, &found) != 0)
        exit(1);
    file->descriptor = open(found.gl_pathv[0], O_RDONLY);
    globfree(&found);
}

static bool has_changed(struct watched *file)
{
    static char now[FILE_LIMIT];
    ssize_t size = pread(file->descriptor, now, sizeof now, 0);
    if (size < 0 || size == sizeof now)
        exit(1);
    if ((size_t)size == file->size && memcmp(now, file->bytes, file->size) == 0)
        return false;
    memcpy(file->bytes, now, file->size = (size_t)size);
    return true;
}

static void copy_if_changed(const char *directory)
{
    static unsigned number;
    bool has_arena_changed = has_changed(&files[0]);
    if (!has_changed(&files[1]) && !has_arena_changed)
        return;
    for (struct watched *file = files; file < files + 2; file++) {
        snprintf(file->path, sizeof file->path, "%s/%05u.%s", directory, number, file->extension);
        FILE *copy = fopen(file->path, "w");
        if (!copy || fwrite(file->bytes, file->size, 1, copy) != 1 || fclose(copy) != 0)
            exit(1);
    }
    number++;
}

static size_t stop_threads(pid_t child, pid_t *threads)
{
    char pattern[64];
    glob_t found;
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*", child);
    if (glob(pattern, 0, NULL, &found) != 0 || found.gl_pathc > THREAD_LIMIT)
        exit(1);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        threads[i] = (pid_t)strtol(strrchr(found.gl_pathv[i], '/') + 1, NULL, 10);
        if (ptrace(PTRACE_SEIZE, threads[i], NULL, (void *)PTRACE_O_EXITKILL) != 0)
            exit(CANNOT_TRACE);
        ptrace(PTRACE_INTERRUPT, threads[i], NULL, NULL);
        waitpid(threads[i], NULL, __WALL);
    }
    globfree(&found);
    return count;
}

static void direct(pid_t child, int actor, bool steps_others, const char *directory)
{
    char cue;
    int status;
    pid_t threads[THREAD_LIMIT];
    if (read(actor, &cue, 1) != 1)
        exit(1);
    size_t count = stop_threads(child, threads);
    ptrace(PTRACE_CONT, child, NULL, NULL);
    if (write(actor, &cue, 1) != 1 || waitpid(child, &status, 0) < 0 || WSTOPSIG(status) != SIGUSR1)
        exit(1);
    watch(&files[0]);
    watch(&files[1]);
    copy_if_changed(directory);
    for (size_t i = 0; i < count; i++)
        if (steps_others != (threads[i] == child))
            ptrace(PTRACE_SINGLESTEP, threads[i], NULL, NULL);
    if (steps_others)
        ptrace(PTRACE_CONT, child, NULL, NULL);
    for (pid_t thread; (thread = waitpid(-1, &status, __WALL)) > 0 && WIFSTOPPED(status);) {
        if (WSTOPSIG(status) == SIGUSR2) {
            kill(child, SIGKILL);
            while (waitpid(-1, NULL, __WALL) > 0)
                continue;
            exit(0);
        }
        copy_if_changed(directory);
        ptrace(PTRACE_SINGLESTEP, thread, NULL, NULL);
    }
}

int main(int argc, char **argv)
{
    int ends[2];
    if (argc != 4 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return 1;
    pid_t child = fork();
    close(ends[child != 0]);
    if (child == 0)
        act(argv[1], strtol(argv[2], NULL, 10), ends[1]);
    direct(child, ends[0], strcmp(argv[1], "flush") == 0, argv[3]);
    return 1;
}
