#include "cli/export_directory.h"

#include "console/say.h"
#include "export/otf2.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ANCHOR ARCHIVE_NAME ".otf2"
#define LOCATION_FILES "+([0-9]).@(evt|def)"

/* The anchor is first: without it, no reader takes the rest for an archive. */
static const char *const parts[] = {ANCHOR, ARCHIVE_NAME ".def", ARCHIVE_NAME ".marker",
                                    ARCHIVE_NAME};

static const char *target;
static bool target_exists;
static char *_Atomic temporary; /* inside the target if that exists, or else beside it */
static char *fresh;             /* inside that */

/* For a signal handler, which cannot use readdir. */
static void remove_tree(int parent, const char *name) /* NOLINT(misc-no-recursion) */
{
    if (unlinkat(parent, name, 0) == 0)
        return;
    int directory = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (directory < 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    /* NOLINTNEXTLINE(bugprone-signal-handler): a bare system call is safe */
    for (long size; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            const char *entry = entries + at + offsetof(struct dirent64, d_name);
            if (strcmp(entry, ".") != 0 && strcmp(entry, "..") != 0)
                remove_tree(directory, entry);
        }
    }
    close(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_temporary(void)
{
    if (temporary)
        remove_tree(AT_FDCWD, temporary);
}

static void remove_and_die(int number)
{
    remove_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static int fail(const char *reason)
{
    return cli_fail("cannot write %s: %s", target, reason);
}

static bool is_our_anchor(int directory)
{
    char start[4096];
    int file = openat(directory, ANCHOR, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t length = read(file, start, sizeof start);
    close(file);
    return length > 0 && memmem(start, (size_t)length, "OTF2", sizeof "OTF2") &&
           memmem(start, (size_t)length, "\0" ARCHIVE_CREATOR, sizeof ARCHIVE_CREATOR);
}

static bool holds_only_locations(int parent)
{
    int descriptor = openat(parent, ARCHIVE_NAME, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *directory = descriptor < 0 ? NULL : fdopendir(descriptor);
    if (!directory)
        return false;
    bool does = true;
    for (const struct dirent *entry; does && (entry = readdir(directory));)
        does =
            strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            (entry->d_type != DT_DIR && fnmatch(LOCATION_FILES, entry->d_name, FNM_EXTMATCH) == 0);
    closedir(directory);
    return does;
}

/* Whether the parts that the target has are those of an earlier export. */
static int check_target(int directory)
{
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        struct stat status;
        if (fstatat(directory, parts[i], &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        bool is_ours = strcmp(parts[i], ARCHIVE_NAME) == 0
                           ? S_ISDIR(status.st_mode) && holds_only_locations(directory)
                           : S_ISREG(status.st_mode);
        if (!is_ours || !is_our_anchor(directory))
            return cli_fail("%s/%s is not pmtap's alone, and will not be replaced; name another "
                            "directory with -o",
                            target, parts[i]);
    }
    return STATUS_OK;
}

static char *temporary_name(void)
{
    if (target_exists)
        return string_format("%s/" TEMPORARY_PREFIX "XXXXXX", target);
    int length = (int)strlen(target);
    while (length && target[length - 1] == '/')
        length--;
    while (length && target[length - 1] != '/')
        length--;
    return string_format("%.*s" TEMPORARY_PREFIX "XXXXXX", length, target);
}

static int make_temporary(void)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU};
    signal(SIGXFSZ, SIG_IGN); /* so that the write fails, and is reported */
    sigset_t before = block_signals();
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], remove_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    atexit(remove_temporary);
    char *name = temporary_name();
    int error = mkdtemp(name) ? 0 : errno;
    if (error)
        free(name);
    else
        temporary = name;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return error;
    fresh = string_format("%s/new", temporary);
    return mkdir(fresh, 0777) == 0 ? 0 : errno;
}

const char *archive_begin(const char *path)
{
    target = path;
    int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error = errno;
    struct stat link;
    target_exists = directory >= 0;
    if (target_exists) {
        int status = check_target(directory);
        close(directory);
        if (status != STATUS_OK)
            return NULL;
    }
    if (target_exists || (error == ENOENT && lstat(path, &link) != 0))
        error = make_temporary();
    if (!error)
        return fresh;
    fail(strerror(error));
    archive_end();
    return NULL;
}

/* Moves the parts that there are. On failure it moves them back, and returns errno. */
static int move_parts(int from, int to, bool is_anchor_last)
{
    const char *moved[COUNT_OF(parts)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *part = parts[is_anchor_last ? COUNT_OF(parts) - 1 - i : i];
        if (renameat(from, part, to, part) == 0) {
            moved[count++] = part;
        } else if (errno != ENOENT) {
            int error = errno;
            for (; count; count--)
                renameat(to, moved[count - 1], from, moved[count - 1]);
            return error;
        }
    }
    return 0;
}

/* The earlier archive goes into the temporary directory, and with it. */
static int replace_parts(void)
{
    enum { TARGET, OLD, NEW };
    const char *const paths[] = {[TARGET] = target, [OLD] = temporary, [NEW] = fresh};
    int directories[COUNT_OF(paths)], error = 0;
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if ((directories[i] = open(paths[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
            error = errno;
    int status = error ? STATUS_FAILED : check_target(directories[TARGET]);
    if (status == STATUS_OK)
        error = move_parts(directories[TARGET], directories[OLD], false);
    if (status == STATUS_OK && !error) {
        error = move_parts(directories[NEW], directories[TARGET], true);
        if (error)
            move_parts(directories[OLD], directories[TARGET], true);
    }
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        if (directories[i] >= 0)
            close(directories[i]);
    return error ? fail(strerror(error)) : status;
}

int archive_publish(void)
{
    if (!target_exists)
        return rename(fresh, target) == 0 ? STATUS_OK : fail(strerror(errno));
    sigset_t before = block_signals();
    int status = replace_parts();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void archive_end(void)
{
    remove_temporary();
    char *name = temporary;
    temporary = NULL;
    free(name);
    free(fresh);
    fresh = NULL;
}

void archive_give_up(const char *reason)
{
    exit(fail(reason));
}
