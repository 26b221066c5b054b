#include "import/publish.h"

#include "clock.h"
#include "reader/catalog.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ERROR_SIZE = 4096 };

void outcome_add_error(struct import_outcome *outcome, char *error)
{
    if (error)
        lines_add(&outcome->errors, "%s", error);
    free(error);
}

static char *cause(int error)
{
    return string_format("%s", strerror(error));
}

/* An import that has lost its totals is still known by its id, and by the name that it has. */
static bool may_replace(const char *path, const uint8_t *recording)
{
    struct stat status;
    struct source source;
    if (lstat(path, &status) != 0)
        return true;
    if (source_open(&source, path) != 0)
        return false;
    struct profile profile;
    struct file_state state = profile_load(&source, &profile);
    bool is_ours = state.has_id && memcmp(state.id, recording, sizeof state.id) == 0 &&
                   (!state.has_profile || profile_origin(&profile) != ORIGIN_RECORDED);
    profile_free(&profile);
    source_close(&source);
    return is_ours;
}

static _Noreturn void be_child(const struct publication *publication, int draft, int report)
{
    char *error = publication->write(publication->self, draft);
    if (!error && fdatasync(draft) != 0 && errno != EINVAL)
        error = cause(errno);
    if (error)
        dprintf(report, "%.*s", ERROR_SIZE - 1, error);
    _exit(error != NULL);
}

static char *await_child(pid_t child, int report)
{
    char said[ERROR_SIZE] = "";
    size_t length = 0;
    for (ssize_t more; (more = read(report, said + length, sizeof said - 1 - length)) > 0;)
        length += (size_t)more;
    int status;
    if (waitpid(child, &status, 0) < 0)
        return cause(errno);
    if (WIFSIGNALED(status))
        return string_format("%s", strsignal(WTERMSIG(status)));
    return status ? string_format("%s", length ? said : "the import failed") : NULL;
}

static char *write_draft(const struct publication *publication, int draft, const sigset_t *mask)
{
    int ends[2];
    if (pipe(ends) != 0)
        return cause(errno);
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        pthread_sigmask(SIG_SETMASK, mask, NULL);
        be_child(publication, draft, ends[1]);
    }
    char *error = child < 0 ? cause(errno) : NULL;
    close(ends[1]);
    error = error ? error : await_child(child, ends[0]);
    close(ends[0]);
    return error;
}

/* Ctrl-C ends the child at once, and this process only when the draft is gone. */
static char *write_file(const struct publication *publication, const char *path)
{
    sigset_t ending, mask;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, &mask);
    char *draft = string_format("%s/" TEMPORARY_PREFIX "%d-%llx", publication->directory, getpid(),
                                (unsigned long long)pmtap_realtime_ns());
    int descriptor = open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    char *error = descriptor < 0 ? cause(errno) : write_draft(publication, descriptor, &mask);
    if (descriptor >= 0 && close(descriptor) != 0 && !error)
        error = cause(errno);
    if (!error && rename(draft, path) != 0)
        error = cause(errno);
    if (error && descriptor >= 0)
        unlink(draft);
    free(draft);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return error;
}

void publish(const struct publication *publication, struct import_outcome *outcome)
{
    char *path = string_format("%s/%s", publication->directory, publication->name), *error;
    int failure = pmtap_make_directory(publication->directory);
    if (failure)
        error = cause(failure);
    else if (!may_replace(path, publication->recording))
        error = string_format("%s", "another file has that name");
    else
        error = write_file(publication, path);
    char *shown = text_printable(text_of(path));
    if (error)
        lines_add(&outcome->errors, "cannot write %s: %s", shown, error);
    else
        lines_add(&outcome->files, "%s", path);
    free(shown);
    free(error);
    free(path);
}
