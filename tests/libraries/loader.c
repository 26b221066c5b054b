/* Loads and calls libraries as its arguments say. It has a copy of pmtap only if built WITH_COPY.
 *
 *   local=PATH, global=PATH  loads a library; the first is number 0
 *   call=N, init=N, close=N
 *   nest                     calls library 1 inside library 0's region
 *   thread                   does the rest on a thread, which then exits */
#include <dlfcn.h>

#include "../programs/life_scenario.h"

static void *libraries[32];
static size_t library_count;

static void *find(long library, const char *name)
{
    void *function = dlsym(libraries[library], name);
    CHECK(function);
    return function;
}

static void call(long library, void (*inside)(void))
{
#ifdef WITH_COPY
    PMTAP_SCOPE("program");
#endif
    void (*work)(void (*)(void));
    *(void **)&work = find(library, "part_work");
    work(inside);
}

static void call_second(void)
{
    call(1, NULL);
}

static void init(long library)
{
    int (*start)(void);
    *(void **)&start = find(library, "part_init");
    CHECK(start() == PMTAP_OK);
}

static void load(const char *path, int scope)
{
    void *library = dlopen(path, RTLD_NOW | scope);
    check(library, library ? "" : dlerror(), __LINE__);
    CHECK(library_count < COUNT_OF(libraries));
    libraries[library_count++] = library;
}

static void *obey(void *words)
{
    for (char **word = words; *word; word++) {
        char *value = *word;
        const char *verb = strsep(&value, "=");
        long number = value ? strtol(value, NULL, 10) : 0;
        if (strcmp(verb, "thread") == 0)
            return join(start_thread(obey, word + 1));
        if (strcmp(verb, "local") == 0 || strcmp(verb, "global") == 0)
            load(value, *verb == 'l' ? RTLD_LOCAL : RTLD_GLOBAL);
        else if (strcmp(verb, "call") == 0)
            call(number, NULL);
        else if (strcmp(verb, "nest") == 0)
            call(0, call_second);
        else if (strcmp(verb, "init") == 0)
            init(number);
        else
            CHECK(strcmp(verb, "close") == 0 && dlclose(libraries[number]) == 0);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argc;
    obey(argv + 1);
    return 0;
}
