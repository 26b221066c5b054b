#include "globs.h"

#include <string.h>

/* Returns what follows the glob's first item if that matches `byte`, and otherwise null. */
static const char *match_item(const char *glob, const char *end, unsigned char byte)
{
    const char *first = glob + 1 + (glob[1] == '!' || glob[1] == '^');
    const char *close =
        *glob == '[' && first < end ? memchr(first + 1, ']', (size_t)(end - first - 1)) : NULL;
    if (!close)
        return *glob == '?' || (unsigned char)*glob == byte ? glob + 1 : NULL;
    bool is_member = false;
    for (const char *low = first, *high; low < close; low = high + 1) {
        high = low[1] == '-' && low + 2 < close ? low + 2 : low;
        is_member |= (unsigned char)*low <= byte && byte <= (unsigned char)*high;
    }
    return is_member == (first == glob + 1) ? close + 1 : NULL;
}

static bool matches_from(const char *glob, const char *end, const char *path)
{
    const char *after_star = NULL, *star_end = NULL;
    for (;;) {
        if (glob == end && (!*path || *path == '/' || end[-1] == '/'))
            return true;
        if (glob < end && *glob == '*') {
            after_star = ++glob;
            star_end = path;
            continue;
        }
        glob = glob < end && *path ? match_item(glob, end, (unsigned char)*path++) : NULL;
        if (glob)
            continue;
        if (!after_star || !*star_end)
            return false;
        glob = after_star;
        path = ++star_end;
    }
}

static bool matches(const char *glob, const char *end, const char *path)
{
    if (*glob == '/' || *glob == '*')
        return matches_from(glob, end, path);
    while ((path = strchr(path, '/')))
        if (matches_from(glob, end, ++path))
            return true;
    return false;
}

bool globs_match(const char *list, const char *path)
{
    while (*(list += strspn(list, ", \t"))) {
        const char *next = list + strcspn(list, ","), *end = next;
        while (end[-1] == ' ' || end[-1] == '\t')
            end--;
        if (matches(list, end, path))
            return true;
        list = next;
    }
    return false;
}
