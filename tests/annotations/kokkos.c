/* Calls its tool as Kokkos 4 does, for what the packaged Kokkos 3.4 lacks: fences and events. */
#include "script.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

static void *find(const char *name)
{
    int saved_errno = errno;
    void *function = dlsym(dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL), name);
    errno = saved_errno;
    return function;
}

#define CALL(name, ...) (__extension__(void (*)(__VA_ARGS__)) find("kokkosp_" name))

bool client_call(struct line *line)
{
    uint32_t section = (uint32_t)*line->cell;
    if (is(line, "fence")) {
        CALL("begin_fence", const char *, uint32_t, uint64_t *)(line->text, 0, line->cell);
        CALL("end_fence", uint64_t)(*line->cell);
    } else if (is(line, "mark")) {
        CALL("profile_event", const char *)(line->text);
    } else if (is(line, "section")) {
        CALL("create_profile_section", const char *, uint32_t *)(line->text, &section);
        CALL("start_profile_section", uint32_t)(section);
        CALL("stop_profile_section", uint32_t)(section);
        *line->cell = section;
    } else if (is(line, "destroy")) {
        CALL("destroy_profile_section", uint32_t)(section);
    } else {
        return false;
    }
    return true;
}
