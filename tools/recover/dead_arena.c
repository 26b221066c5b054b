#include "recover/dead_arena.h"

#include "identity.h"
#include "reader/memory.h"
#include "settings.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#define FROZEN_SIZE offsetof(struct pmtap_arena_header, sizes)
#define ZFS_MAGIC 0x2fc12fc1

enum { LONGEST_START_SECONDS = 3600 };

const char *arena_directory(void)
{
    static char directory[PMTAP_PATH_SIZE];
    if (!pmtap_settings.arena_dir) {
        pmtap_settings_gather(NULL);
        pmtap_settings_apply();
    }
    if (pmtap_is_word(pmtap_settings.arena_dir, "none") ||
        !pmtap_absolute_path(pmtap_settings.arena_dir, directory))
        return NULL;
    return directory;
}

/* The name's user id is of no use: in a user namespace it is another. */
static int has_arena_name(const struct dirent *entry)
{
    const char *suffix = strrchr(entry->d_name, '.');
    return strncmp(entry->d_name, PMTAP_ARENA_PREFIX, strlen(PMTAP_ARENA_PREFIX)) == 0 && suffix &&
           strcmp(suffix, PMTAP_ARENA_SUFFIX) == 0;
}

int arena_list(const char *directory, struct lines *paths)
{
    struct dirent **entries;
    int count = directory ? scandir(directory, &entries, has_arena_name, alphasort) : -1;
    if (count < 0)
        return directory ? errno : 0;
    for (int i = 0; i < count; i++) {
        lines_add(paths, "%s/%s", directory, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return 0;
}

static bool is_own(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid();
}

/* Anyone may put files in /dev/shm, and merely opening a FIFO or a device has effects. */
static int open_own(const char *path, struct stat *status)
{
    if (lstat(path, status) != 0 || !is_own(status))
        return -1;
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0 || (fstat(descriptor, status) == 0 && is_own(status)))
        return descriptor;
    close(descriptor);
    return -1;
}

bool arena_open(struct arena_file *arena, const char *path)
{
    struct stat status;
    *arena = (struct arena_file){.path = path, .descriptor = open_own(path, &status)};
    struct pmtap_arena_header *header = &arena->header;
    if (arena->descriptor < 0)
        return false;
    if (pread(arena->descriptor, header, FROZEN_SIZE, 0) != FROZEN_SIZE ||
        header->magic != PMTAP_ARENA_MAGIC) {
        arena_close(arena);
        return false;
    }
    arena->size = (size_t)status.st_size;
    header->output[sizeof header->output - 1] = '\0';
    header->file_name[sizeof header->file_name - 1] = '\0';
    header->tree[sizeof header->tree - 1] = '\0';
    return true;
}

void arena_close(struct arena_file *arena)
{
    close(arena->descriptor);
    arena->descriptor = -1;
}

static uint32_t file_system_of(const struct arena_file *arena)
{
    struct statfs status;
    return fstatfs(arena->descriptor, &status) == 0 ? (uint32_t)status.f_type : 0;
}

bool arena_is_in_memory(const struct arena_file *arena)
{
    return file_system_of(arena) == TMPFS_MAGIC;
}

/* A network file system may be mounted so that a lock shows on one machine only. */
static bool is_on_local_storage(const struct arena_file *arena)
{
    static const uint32_t local[] = {TMPFS_MAGIC,           RAMFS_MAGIC,      EXT4_SUPER_MAGIC,
                                     XFS_SUPER_MAGIC,       F2FS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC, ZFS_MAGIC};
    uint32_t type = file_system_of(arena);
    for (size_t i = 0; i < COUNT_OF(local); i++)
        if (type == local[i])
            return true;
    return false;
}

/* A main thread that has left before the others is a zombie too. */
static bool is_zombie(uint64_t pid)
{
    char path[64], status[8192];
    snprintf(path, sizeof path, "/proc/%llu/status", (unsigned long long)pid);
    pmtap_read_text(path, status, sizeof status);
    return strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n");
}

static bool is_running(uint64_t pid, uint64_t start)
{
    uint64_t found = pmtap_process_start(pid, NULL);
    if (!found) /* /proc may hide it */
        return (pid_t)pid > 0 && (kill((pid_t)pid, 0) == 0 || errno != ESRCH);
    return found == start && !is_zombie(pid);
}

static enum arena_state state_of_process(const struct arena_file *arena)
{
    const struct pmtap_arena_header *header = &arena->header;
    bool is_from_here = header->machine == pmtap_machine_id();
    if (header->is_locked) {
        /* Shared, so that commands that ask at once do not take each other for the process. */
        int error = flock(arena->descriptor, LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
        if (error == EWOULDBLOCK)
            return ARENA_ALIVE;
        if (!error && (is_from_here || is_on_local_storage(arena)))
            return ARENA_DEAD;
    }
    if (!is_from_here || !header->process_start)
        return ARENA_ELSEWHERE;
    return is_running(header->pid, header->process_start) ? ARENA_ALIVE : ARENA_DEAD;
}

enum arena_state arena_state(const struct arena_file *arena)
{
    enum arena_state state = state_of_process(arena);
    struct stat status;
    return fstat(arena->descriptor, &status) == 0 && status.st_nlink ? state : ARENA_GONE;
}

char *arena_own_file(const struct arena_file *arena)
{
    const struct pmtap_arena_header *header = &arena->header;
    const char *name = header->file_name;
    if (header->output[0] != '/' || !*name || strchr(name, '/'))
        return NULL;
    return string_format("%s/%s", header->output, name);
}

/* Resolves as much of the path as exists. The result ends with a slash. */
static char *resolve(const char *path)
{
    char absolute[PMTAP_PATH_SIZE];
    if (!pmtap_absolute_path(path, absolute))
        return string_format("%s/", path);
    char *known = string_format("%s", absolute), *real, *slash;
    while (!(real = realpath(*known ? known : "/", NULL)) && (slash = strrchr(known, '/')))
        *slash = '\0';
    char *resolved = string_format("%s/", real && real[1] ? real : "");
    for (struct text rest = text_of(absolute + strlen(known)); rest.length;) {
        struct text part = text_split(&rest, '/');
        if (part.length && !text_is(part, "."))
            string_append(&resolved, "%.*s/", (int)part.length, part.bytes);
    }
    free(real);
    free(known);
    return resolved;
}

bool arena_writes_below(const struct arena_file *arena, const char *path)
{
    char *own_file = *path ? arena_own_file(arena) : NULL;
    if (!own_file)
        return false;
    char *inner = resolve(own_file), *outer = resolve(path);
    bool is_below = strncmp(inner, outer, strlen(outer)) == 0;
    free(outer);
    free(inner);
    free(own_file);
    return is_below;
}

void arena_remove_if_stillborn(const char *path)
{
    struct stat status;
    uint64_t magic = 0;
    int descriptor = open_own(path, &status);
    if (descriptor < 0)
        return;
    if (pread(descriptor, &magic, sizeof magic, 0) >= 0 && !magic &&
        time(NULL) - status.st_mtime > LONGEST_START_SECONDS &&
        (flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK))
        unlink(path);
    close(descriptor);
}
