#include "late_start.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

bool late_start_is_waived_by(const char *value)
{
    static const char *const words[] = {"on", "yes", "true", "1", "y", "enabled"};
    for (size_t i = 0; value && i < sizeof words / sizeof *words; i++)
        if (strcasecmp(value, words[i]) == 0)
            return true;
    return false;
}

bool late_start_is_waived(void)
{
    return late_start_is_waived_by(secure_getenv(LATE_START_SETTING));
}

bool late_start_applies(void)
{
    const char *runner = secure_getenv(LATE_START_PARENT);
    return !late_start_is_waived() && !(runner && strtol(runner, NULL, 10) == getppid());
}
