#include "descriptors.h"

#include "globs.h"
#include "paths.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static pmtap_file *remember(int descriptor, pmtap_file *file)
{
    if ((unsigned)descriptor >= DESCRIPTOR_LIMIT)
        return file;
    for (uint32_t end = process.descriptor_end;
         end <= (unsigned)descriptor &&
         !atomic_compare_exchange_weak(&process.descriptor_end, &end, (unsigned)descriptor + 1);)
        continue;
    atomic_store_explicit(&process.descriptors[descriptor], file, memory_order_release);
    return file;
}

static struct files *current_files(void)
{
    return process.phase == RECORDING ? &process.files : &process.early_files;
}

/* The settings are not known before the recorder starts, so early files are judged again then. */
static bool is_wanted(const struct files *files, const char *path)
{
    if (*path != '/' || path_is_within(path, "/proc") || path_is_within(path, "/sys") ||
        strncmp(path, "/memfd:", strlen("/memfd:")) == 0)
        return false;
    if (files == &process.early_files)
        return true;
    const char *include = process.room->include;
    return (*include ? globs_match(include, path) : !path_is_within(path, "/dev")) &&
           !globs_match(process.room->exclude, path);
}

static pmtap_file *file_at(struct files *files, const char *path, bool may_add)
{
    pmtap_file *file = files_find(files, path);
    if (file)
        return file;
    return !is_wanted(files, path) ? IGNORED : may_add ? files_add(files, path) : NAMELESS;
}

/* Not by fstat, which is wrapped. 0 if it is not open. */
static mode_t type_of(int descriptor)
{
    struct stat status;
    return syscall(SYS_fstat, descriptor, &status) == 0 ? status.st_mode & S_IFMT : 0;
}

static bool is_storage(mode_t type)
{
    return type == S_IFREG || type == S_IFBLK;
}

static pmtap_file *ask_kernel(int descriptor, char room[PATH_MAX])
{
    mode_t type = type_of(descriptor);
    if (!is_storage(type) && type != S_IFDIR)
        return type ? remember(descriptor, IGNORED) : IGNORED;
    struct files *files = current_files();
    const char *path = path_of_descriptor(descriptor, room);
    if (type == S_IFDIR)
        return remember(descriptor, path && is_wanted(files, path) ? NAMELESS : IGNORED);
    return remember(descriptor, path ? file_at(files, path, true) : files_other(files));
}

COLD pmtap_file *descriptor_look_up(int descriptor)
{
    char room[PATH_MAX];
    int saved_errno = errno;
    pmtap_file *known = descriptor_peek(descriptor);
    pmtap_file *file =
        known ? remember(descriptor, file_carried_over(known, true)) : ask_kernel(descriptor, room);
    errno = saved_errno;
    return file;
}

/* Where a link may lead anywhere, the program's spelling says little. */
static bool needs_kernel(const char *given, const char *path)
{
    return strstr(given, "..") || path_is_within(path, "/dev") || path_is_within(path, "/proc");
}

/* A path that has been opened before takes no system call. */
static pmtap_file *identify(int descriptor, int directory, const char *given)
{
    char room[PATH_MAX];
    struct files *files = current_files();
    const char *path = given ? path_absolute(directory, given, room) : NULL;
    if (!path || needs_kernel(given, path))
        return ask_kernel(descriptor, room);
    /* The early table also has what was only named, which may be a pipe or a directory. */
    pmtap_file *file = files == &process.files ? files_find(files, path) : NULL;
    if (file)
        return remember(descriptor, file);
    if (!is_wanted(files, path))
        return remember(descriptor, IGNORED);
    mode_t type = type_of(descriptor);
    if (!is_storage(type))
        return remember(descriptor, type == S_IFDIR ? NAMELESS : IGNORED);
    file = files == &process.files ? NULL : files_find(files, path);
    return remember(descriptor, file ? file : files_add(files, path));
}

pmtap_file *descriptor_opened(int descriptor, int directory, const char *path)
{
    int saved_errno = errno;
    pmtap_file *file = identify(descriptor, directory, path);
    errno = saved_errno;
    return file;
}

pmtap_file *file_named(int directory, const char *given)
{
    char room[PATH_MAX];
    int saved_errno = errno;
    struct files *files = current_files();
    const char *path = path_absolute(directory, given, room);
    pmtap_file *file = path ? file_at(files, path, files == &process.early_files) : IGNORED;
    errno = saved_errno;
    return file;
}

COLD pmtap_file *file_carried_over(pmtap_file *file, bool may_add)
{
    char path[PATH_MAX];
    if (process.phase != RECORDING || !files_hold(&process.early_files, file))
        return file;
    if (file == files_other(&process.early_files) || file->path_length >= sizeof path)
        return may_add ? files_other(&process.files) : NAMELESS;
    memcpy(path, file + 1, file->path_length);
    path[file->path_length] = '\0';
    return file_at(&process.files, path, may_add);
}

void descriptor_copy(int from, int to)
{
    if (to >= 0 && !process_is_borrowed())
        remember(to, descriptor_peek(from));
}

void descriptors_forget(unsigned first, unsigned last)
{
    for (unsigned each = first; each <= last && each < process.descriptor_end; each++)
        descriptor_forget((int)each);
}

COLD bool descriptor_is_ring(int descriptor)
{
    char room[PATH_MAX];
    int saved_errno = errno;
    bool is_ring =
        path_of_descriptor(descriptor, room) && strcmp(room, "anon_inode:[io_uring]") == 0;
    errno = saved_errno;
    return is_ring;
}
