/* Finds its tool as mstx's header does. Cell 1 holds the domain. */
#include "script.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static void (*mark)(const char *, void *), (*stop)(uint64_t), (*tool_id)(uint64_t *);
static uint64_t (*start)(const char *, void *), (*start_in)(void *, const char *, void *);
static void *(*create)(const char *), (*destroy)(void *);
static void (*mark_in)(void *, const char *, void *), (*stop_in)(void *, uint64_t);

static int get_table(int module, void ***table, unsigned *size)
{
    static void *core[] = {NULL, &mark, &start, &stop, &tool_id};
    static void *domain[] = {NULL, &create, &destroy, &mark_in, &start_in, &stop_in};
    *table = module == 1 ? core : domain;
    *size = module == 1 ? 5 : 6;
    return module != 1 && module != 2;
}

static bool attach(void)
{
    int (*initialize)(__typeof__(get_table) *), saved_errno = errno;
    *(void **)&initialize =
        dlsym(dlopen(getenv("MSTX_INJECTION_PATH"), RTLD_LAZY), "InitInjectionMstx");
    errno = saved_errno;
    return initialize && initialize(get_table) == 0;
}

bool client_call(struct line *line)
{
    void *domain = (void *)*line->cell;
    if (!mark && !attach())
        return false;
    if (is(line, "start"))
        *line->cell = start(line->text, NULL);
    else if (is(line, "stop"))
        stop(*line->cell);
    else if (is(line, "mark"))
        mark(line->text, NULL);
    else if (is(line, "domain"))
        *line->cell = (uintptr_t)create(line->text);
    else if (is(line, "span_in"))
        stop_in(domain, start_in(domain, line->text, NULL));
    else if (is(line, "mark_in"))
        mark_in(domain, line->text, NULL);
    else
        return false;
    return true;
}
