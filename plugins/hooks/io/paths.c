#include "paths.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LINKS "/proc/thread-self/fd/"
#define DELETED " (deleted)"

bool path_is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);
    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/');
}

const char *path_of_descriptor(int descriptor, char room[PATH_MAX])
{
    char link[sizeof LINKS + 10], *start = link + sizeof link - 1;
    if (descriptor < 0)
        return NULL;
    *start = '\0';
    do
        *--start = (char)('0' + descriptor % 10);
    while (descriptor /= 10);
    start = memcpy(start - strlen(LINKS), LINKS, sizeof LINKS - 1);
    ssize_t length = readlink(start, room, PATH_MAX - 1);
    if (length <= 0)
        return NULL;
    room[length] = '\0';
    ssize_t stem = length - (ssize_t)strlen(DELETED);
    if (stem > 0 && strcmp(room + stem, DELETED) == 0)
        room[stem] = '\0';
    return room;
}

static const char *append(char *room, size_t length, const char *path)
{
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        if (size == 2 && path[0] == '.' && path[1] == '.') {
            while (length && room[--length] != '/')
                continue;
        } else if (size > 1 || *path != '.') {
            if (length + 1 + size >= PATH_MAX)
                return NULL;
            room[length] = '/';
            memcpy(room + length + 1, path, size);
            length += 1 + size;
        }
    }
    room[0] = '/';
    room[length ? length : 1] = '\0';
    return room;
}

const char *path_absolute(int directory, const char *path, char room[PATH_MAX])
{
    if (*path == '/')
        return strstr(path, "/.") || strstr(path, "//") ? append(room, 0, path) : path;
    /* The C library's getcwd may fall back on a walk that allocates. */
    if (directory == AT_FDCWD ? syscall(SYS_getcwd, room, PATH_MAX) < 0
                              : !path_of_descriptor(directory, room))
        return NULL;
    return *room == '/' ? append(room, room[1] ? strlen(room) : 0, path) : NULL;
}
