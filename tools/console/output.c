#include "console/output.h"

#include "reader/catalog.h"
#include "reader/memory.h"
#include "reader/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STANDARD_OUTPUT "standard output"

enum { MOST_LINKS = 40 };

/* The temporary file of the one output that is open. */
static const char *_Atomic unfinished;

static void remove_and_die(int number)
{
    const char *path = unfinished;
    if (path)
        unlink(path);
    signal(number, SIG_DFL);
    raise(number);
}

static void remove_unfinished(void)
{
    if (unfinished)
        unlink(unfinished);
}

/* Like mkstemp, but the file goes if the command is interrupted or runs out of memory. */
static int create_guarded(char *name)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], remove_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    atexit(remove_unfinished);
    int descriptor = mkstemp(name);
    unfinished = descriptor < 0 ? NULL : name;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return descriptor;
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Stops at a link in /proc, where /dev/stdout leads: that is an open descriptor, and no name. */
static char *follow_links(const char *start)
{
    char *path = string_format("%s", start), link[PATH_MAX];
    struct stat status, proc;
    bool has_proc = lstat("/proc/self", &proc) == 0;
    for (int followed = 0; followed < MOST_LINKS && lstat(path, &status) == 0; followed++) {
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0 || (has_proc && status.st_dev == proc.st_dev))
            break;
        char *next = string_format("%.*s%.*s", *link == '/' ? 0 : directory_length(path), path,
                                   (int)length, link);
        free(path);
        path = next;
    }
    return path;
}

static bool is_recording(const char *path)
{
    struct source source;
    struct pmtap_file_header header;
    if (source_open(&source, path) != 0)
        return false;
    source.is_unlikely = !has_recording_name(path);
    bool found = source_header(&source, &header) != HEADER_FOREIGN;
    source_close(&source);
    return found;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

/* Beside the target, because a rename cannot cross file systems. */
static FILE *open_temporary(struct output *output, mode_t mode)
{
    char *name = string_format("%.*s" TEMPORARY_PREFIX "XXXXXX", directory_length(output->target),
                               output->target);
    int descriptor = create_guarded(name);
    if (descriptor < 0) {
        free(name);
        return NULL;
    }
    output->temporary = name;
    fchmod(descriptor, mode);
    return fdopen(descriptor, "w");
}

static void release(struct output *output)
{
    unfinished = NULL;
    free(output->temporary);
    free(output->target);
    *output = (struct output){.path = output->path};
}

static int fail(struct output *output, int error)
{
    output_discard(output);
    return cli_fail("cannot write %s: %s", output->path, strerror(error ? error : EIO));
}

static FILE *open_file(struct output *output)
{
    struct stat status;
    if (lstat(output->target, &status) != 0)
        return open_temporary(output, default_mode());
    if (!S_ISREG(status.st_mode))
        return fopen(output->path, "ae"); /* /dev/stdout may be a log that holds more */
    return access(output->path, W_OK) == 0 ? open_temporary(output, status.st_mode & 0777) : NULL;
}

int output_open(struct output *output, const char *path)
{
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
    if (!path || strcmp(path, "-") == 0) {
        *output = (struct output){.file = stdout, .path = STANDARD_OUTPUT};
    } else {
        *output = (struct output){.path = path};
        if (is_recording(path))
            return cli_fail("%s is a recording, and will not be overwritten", path);
        output->target = follow_links(path);
        if (!(output->file = open_file(output)))
            return fail(output, errno);
    }
    progress_mind_output(fileno(output->file));
    return STATUS_OK;
}

/* NFS tells of a full disk only when a descriptor is closed. */
static int close_a_copy(FILE *file)
{
    int copy = dup(fileno(file));
    return copy < 0 ? 0 : close(copy);
}

int output_close(struct output *output)
{
    FILE *file = output->file;
    if (fflush(file) != 0 || ferror(file))
        return fail(output, errno);
    output->file = NULL;
    if ((file == stdout ? close_a_copy(file) : fclose(file)) != 0)
        return fail(output, errno);
    if (output->temporary && rename(output->temporary, output->target) != 0)
        return fail(output, errno);
    release(output);
    return STATUS_OK;
}

void output_discard(struct output *output)
{
    if (output->file && output->file != stdout)
        fclose(output->file);
    if (output->temporary)
        unlink(output->temporary);
    release(output);
}

void output_hold_standard(void)
{
    /* Not /dev/null, which -o /dev/stdout would open again, and write to. */
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
}

int output_finish(int status)
{
    if (status == STATUS_FAILED && ferror(stdout))
        return status; /* whoever wrote has said why */
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    return fail(&(struct output){.path = STANDARD_OUTPUT}, errno);
}
