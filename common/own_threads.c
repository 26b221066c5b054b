#include "own_threads.h"

#include <string.h>

/* A prefix would not do: a program's threads take its name, which may start with "pmtap-". */
bool is_pmtaps_thread_name(const char *name)
{
    static const char *const names[] = {"pmtap-backend", "pmtap-drain", "pmtap-keeper",
                                        "pmtap-starter"};
    const size_t length = strcspn(name, "\n");
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strlen(names[i]) == length && memcmp(names[i], name, length) == 0)
            return true;
    return false;
}
