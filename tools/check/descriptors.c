#include "check/descriptors.h"

#include "check/code.h"
#include "sync.h"
#include "system.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TABLE "/proc/thread-self/fd"

enum { GRACE_US = 20000 };

/* Who opened what --------------------------------------------------------------------------- */

/* By number, the file that the plugin's own code has opened there. */
static uint64_t opened_by_plugin[DESCRIPTOR_LIMIT];

static int attribute(int number, const void *caller)
{
    int saved_errno = errno;
    if (number >= 0 && number < DESCRIPTOR_LIMIT)
        pmtap_store(&opened_by_plugin[number],
                    code_place(caller).owner == OWNER_PLUGIN ? pmtap_file_identity(number) : 0);
    errno = saved_errno;
    return number;
}

static bool is_plugins_own(int number)
{
    return number < DESCRIPTOR_LIMIT &&
           pmtap_load(&opened_by_plugin[number]) == pmtap_file_identity(number);
}

static int open_for(const void *caller, int directory, const char *path, int flags, va_list rest)
{
    bool has_mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    return attribute((int)syscall(SYS_openat, directory, path, flags | O_LARGEFILE, mode), caller);
}

/* These take the place of the C library's. Its headers may have inline functions of their names. */
int watched_open(const char *path, int flags, ...) __asm__("open");
int watched_openat(int directory, const char *path, int flags, ...) __asm__("openat");
FILE *watched_fopen(const char *path, const char *mode) __asm__("fopen");

int watched_open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int number = open_for(__builtin_return_address(0), AT_FDCWD, path, flags, rest);
    va_end(rest);
    return number;
}

int watched_openat(int directory, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    int number = open_for(__builtin_return_address(0), directory, path, flags, rest);
    va_end(rest);
    return number;
}

FILE *watched_fopen(const char *path, const char *mode)
{
    FILE *file = fopen64(path, mode);
    if (file)
        attribute(fileno(file), __builtin_return_address(0));
    return file;
}

/* What is left ------------------------------------------------------------------------------ */

void descriptors_list(struct descriptors *list)
{
    DIR *table = opendir(TABLE);
    list->count = 0;
    if (!table) {
        remark(UNCHECKED, "descriptors: there is no " TABLE);
        return;
    }
    for (struct dirent *entry; list->count < DESCRIPTOR_LIMIT && (entry = readdir(table));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && number != dirfd(table))
            list->numbers[list->count++] = number;
    }
    closedir(table);
}

static bool includes(const struct descriptors *list, int number)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->numbers[i] == number)
            return true;
    return false;
}

static void list_new(const struct descriptors *before, struct descriptors *new)
{
    descriptors_list(new);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < new->count; i++)
        if (!includes(before, new->numbers[i]))
            new->numbers[kept++] = new->numbers[i];
    new->count = kept;
}

static void complain(int number, enum callback callback, const char *what, const char *cure)
{
    char link[64], target[256] = "";
    snprintf(link, sizeof link, TABLE "/%d", number);
    if (readlink(link, target, sizeof target - 1) < 0)
        return;
    enum level level = is_plugins_own(number) ? FAULT : code_blame();
    breach(level, "descriptor", callback, "%s %s; %s", target, what,
           level == FAULT ? cure : "it may belong to a library that the plugin loaded");
}

void descriptors_expect_closed(const struct descriptors *before, enum callback callback,
                               const char *cure)
{
    struct descriptors new;
    list_new(before, &new);
    /* A thread of the plugin's own may have one open for a moment. */
    if (new.count && !has_breach(code_blame(), "descriptor", callback))
        usleep(GRACE_US);
    for (uint32_t i = 0; i < new.count; i++)
        complain(new.numbers[i], callback, "is left open", cure);
}

void descriptors_expect_close_on_exec(const struct descriptors *before, enum callback callback)
{
    struct descriptors new;
    list_new(before, &new);
    for (uint32_t i = 0; i < new.count; i++)
        if (fcntl(new.numbers[i], F_GETFD) == 0)
            complain(new.numbers[i], callback, "would leak into the programs that a job starts",
                     "open it with O_CLOEXEC");
}
