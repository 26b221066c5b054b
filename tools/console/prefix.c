#include "console/prefix.h"

#include "reader/text.h"
#include "system.h"

#include <libgen.h>
#include <unistd.h>

char *path_in_prefix(const char *relative)
{
    char own_path[PMTAP_PATH_SIZE] = "";
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0)
        return NULL;
    const char *prefix = dirname(dirname(own_path));
    return string_format("%s/%s", prefix[1] ? prefix : "", relative);
}
