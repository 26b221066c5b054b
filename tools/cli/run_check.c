#include "cli/run_check.h"

#include "cli/cli.h"
#include "plugin.h"
#include "reader/catalog.h"
#include "settings.h"
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOT_STARTED "; the program was not started"

enum verdict { USABLE = 100, BAD_SETTING, TOO_LITTLE }; /* not what a library's exit would give */

static _Noreturn void judge(int messages)
{
    dup2(messages, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    pmtap_remember_stderr();
    pmtap_plugins_load(NULL);
    int status = pmtap_plugins_check();
    if (status == PMTAP_E_CONFIG)
        _exit(BAD_SETTING);
    _exit(status < 0 && pmtap_settings.strict ? TOO_LITTLE : USABLE);
}

static char *read_all(int descriptor)
{
    char *all = string_format("%s", ""), part[4096];
    for (ssize_t length; (length = read(descriptor, part, sizeof part)) > 0;)
        string_append(&all, "%.*s", (int)length, part);
    return all;
}

static int explain(int status)
{
    if (WIFSIGNALED(status))
        return cli_fail("a backend crashed on checking its settings (%s)" NOT_STARTED,
                        strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) == BAD_SETTING)
        return cli_fail("the settings are wrong" NOT_STARTED);
    if (WEXITSTATUS(status) == TOO_LITTLE)
        return cli_fail("a backend cannot do all that was asked, and strict is on" NOT_STARTED);
    return cli_fail("a backend exited on checking its settings" NOT_STARTED);
}

/* In a child, because the program would inherit whatever a vendor's library does to a process. Its
 * messages are shown only with a refusal: otherwise the program's start-up says the same. */
int run_check_backends(void)
{
    int ends[2], status = 0;
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return cli_fail("cannot check the settings: %s", strerror(errno));
    if (child == 0)
        judge(ends[1]);
    close(ends[1]);
    char *messages = read_all(ends[0]);
    close(ends[0]);
    waitpid(child, &status, 0);
    bool is_usable = WIFEXITED(status) && WEXITSTATUS(status) == USABLE;
    if (!is_usable)
        fputs(messages, stderr);
    free(messages);
    return is_usable ? STATUS_OK : explain(status);
}

/* Permissions alone do not tell: root may write anywhere, but not on /proc or past a quota. */
static int try_file(const char *directory)
{
    char *path = string_format("%s/" TEMPORARY_PREFIX "XXXXXX", directory);
    int descriptor = mkostemp(path, O_CLOEXEC);
    int error = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        close(descriptor);
        unlink(path);
    }
    free(path);
    return error;
}

int run_check_output(const char *directory, bool *is_new)
{
    *is_new = access(directory, F_OK) != 0;
    /* Another run that recorded nothing may remove the directory in between. */
    int error = ENOENT;
    for (int attempt = 0; attempt < 3 && error == ENOENT; attempt++) {
        error = pmtap_make_directory(directory);
        error = error ? error : try_file(directory);
    }
    if (error)
        return cli_fail("cannot write recordings to %s: %s" NOT_STARTED, directory,
                        strerror(error));
    return STATUS_OK;
}
