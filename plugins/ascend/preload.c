#include "preload.h"

#include "mspti.h"
#include "plugin_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VARIABLE "LD_PRELOAD"
#define SEPARATORS ": "

static bool is_listed(const char *list, const char *path)
{
    while (*(list += strspn(list, SEPARATORS))) {
        size_t length = strcspn(list, SEPARATORS);
        if (length == strlen(path) && strncmp(list, path, length) == 0)
            return true;
        list += length;
    }
    return false;
}

static void append(const pmtap_host *host, char *list, const char *path)
{
    if (strpbrk(path, SEPARATORS)) {
        struct problem problem;
        problem_set(&problem, PMTAP_E_UNSUPPORTED, "move it",
                    VARIABLE " cannot hold a path with a space or a colon, as %.300s has", path);
        problem_log(&problem, host, "the program may not be traced");
    } else if (!is_listed(list, path)) {
        stpcpy(stpcpy(list + strlen(list), *list ? ":" : ""), path);
    }
}

/* msPTI looks for its own name in the variable, so a link of that name must not be resolved. */
static bool find_mspti(const pmtap_host *host, char path[PATH_MAX])
{
    struct problem problem;
    char here[PATH_MAX] = "";
    if (!mspti_load(host, &problem))
        return false;
    const char *loaded = mspti_path();
    return (*loaded == '/' || getcwd(here, sizeof here)) &&
           snprintf(path, PATH_MAX, "%s%s%s", here, *here ? "/" : "", loaded) < PATH_MAX;
}

void preload_offer(const pmtap_host *host, bool wants_mspti, pmtap_offer set, void *listener)
{
    const char *users = getenv(VARIABLE);
    users = users ? users : "";
    char path[PATH_MAX], *list = malloc(strlen(users) + 2 * (sizeof path + 1));
    if (!list)
        return;
    stpcpy(list, users);
    if (plugin_hook("ascend.so", path))
        append(host, list, path);
    else
        host->log(host, PMTAP_E_ABSENT,
                  "a program that does not link pmtap is not traced: hooks/ascend.so is missing");
    if (wants_mspti && find_mspti(host, path))
        append(host, list, path);
    if (*list)
        set(listener, VARIABLE, list);
    free(list);
}
