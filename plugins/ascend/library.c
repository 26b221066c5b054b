#include "library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MODE = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE };

void *library_if_loaded(const char *name)
{
    void *library = dlopen(name, MODE | RTLD_NOLOAD);
    dlerror(); /* no error of the application's */
    return library;
}

static void *load(const char *path, const char *what, const char *cure, struct problem *problem)
{
    void *library = dlopen(path, MODE);
    if (!library)
        problem_set(problem, PMTAP_E_ABSENT, cure, "no %s was found (%s)", what, dlerror());
    return library;
}

/* A file that is there and does not load has the more telling error. */
static void *search(const char *name, const char *const *directories, const char *what,
                    const char *cure, struct problem *problem)
{
    void *library = load(name, what, cure, problem);
    for (; !library && *directories; directories++) {
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s/%s", *directories, name) < (int)sizeof path &&
            access(path, F_OK) == 0)
            library = load(path, what, cure, problem);
    }
    if (library)
        *problem = (struct problem){PMTAP_OK, "", NULL};
    return library;
}

void *library_of_driver(const char *name, struct problem *problem)
{
    static const char *const directories[] = {"/usr/local/dcmi",
                                              "/usr/local/Ascend/driver/lib64/driver", NULL};
    return search(name, directories, "Ascend driver",
                  "install Huawei's driver; in a container, mount /usr/local/dcmi and "
                  "/usr/local/Ascend/driver",
                  problem);
}

void *library_of_toolkit(const char *name, const char *path, struct problem *problem)
{
    const char *home = secure_getenv("ASCEND_HOME_PATH");
    char directory[PATH_MAX];
    snprintf(directory, sizeof directory, "%s/lib64",
             home && *home ? home : "/usr/local/Ascend/ascend-toolkit/latest");
    void *library = library_if_loaded(name);
    if (library)
        return library;
    if (*path)
        return load(path, "usable library", "correct the path in the settings", problem);
    return search(name, (const char *const[]){directory, NULL}, "CANN toolkit", INSTALL_CANN,
                  problem);
}

bool library_is_in_environment(const char *name)
{
    const char *home = secure_getenv("ASCEND_HOME_PATH");
    char path[PATH_MAX];
    bool is_at_home = home && *home &&
                      snprintf(path, sizeof path, "%s/lib64/%s", home, name) < (int)sizeof path &&
                      access(path, R_OK) == 0;
    void *library = dlopen(is_at_home ? path : name, MODE);
    dlerror();
    return library;
}

bool library_bind(void *library, const char *name, const struct symbol *symbols,
                  struct problem *problem)
{
    const char *missing = symbols_bind(library, symbols);
    return !missing || problem_set(problem, PMTAP_E_UNSUPPORTED, "update pmtap or CANN",
                                   "%s is of an unknown version: it lacks %s", name, missing);
}
