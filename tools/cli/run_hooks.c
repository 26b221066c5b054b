#include "cli/run_hooks.h"

#include "cli/cli.h"
#include "cli/run_check.h"
#include "cli/run_program.h"
#include "reader/chunks.h"
#include "settings.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD"

static const struct hook {
    const char *name;
    const char *variable; /* PRELOAD, which is added to, or one that names a single library */
    const char *to_build, *to_record, *to_link;
} hooks[] = {
    {"mpi", PRELOAD, "install Open MPI or MPICH with its headers", "calls a shared MPI library",
     "libpmtap-openmpi.a or libpmtap-mpich.a"},
    {"io", PRELOAD, "install the C library's headers", "uses a file", "shared libraries"},
    {"sample", PRELOAD, "install libunwind-dev", "has run for 100 ms",
     "libpmtap.a and the backend sample"},
};

enum { HOOK_COUNT = sizeof hooks / sizeof *hooks };

static const struct hook *hook_named(struct text name)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (text_is(name, hooks[i].name))
            return &hooks[i];
    return NULL;
}

static int refuse_name(struct text name)
{
    char *known = NULL;
    for (size_t i = 0; i < HOOK_COUNT; i++)
        string_append(&known, "%s%s", i ? ", " : "", hooks[i].name);
    int status = cli_misuse("run", "there is no hook '%.*s'; choose from: %s", (int)name.length,
                            name.bytes, known);
    free(known);
    return status;
}

int run_hooks_choose(const char *list, struct lines *chosen)
{
    struct text rest = text_of(list);
    do {
        struct text name = text_split(&rest, ',');
        const struct hook *hook = hook_named(name);
        if (!hook)
            return refuse_name(name);
        bool is_new = true;
        for (size_t i = 0; i < chosen->count; i++)
            is_new &= !text_is(name, chosen->items[i]);
        if (is_new)
            lines_add(chosen, "%s", hook->name);
    } while (rest.length);
    return STATUS_OK;
}

/* The caller frees it. */
static char *find_library(const struct hook *hook)
{
    char *found = NULL;
    for (struct text rest = text_of(pmtap_settings.plugin_path); !found && rest.length;) {
        struct text directory = text_split(&rest, ':');
        char *path =
            string_format("%.*s/hooks/%s.so", (int)directory.length, directory.bytes, hook->name);
        found = directory.length ? realpath(path, NULL) : NULL;
        free(path);
    }
    return found;
}

static int preload(const char *library)
{
    if (strpbrk(library, ": "))
        return cli_fail(PRELOAD " cannot hold a path with a space or a colon, as %s has; move "
                                "pmtap" NOT_STARTED,
                        library);
    const char *users = getenv(PRELOAD);
    users = users ? users : "";
    for (struct text rest = text_of(users); rest.length;)
        if (text_is(text_split(&rest, ':'), library))
            return STATUS_OK;
    char *list = string_format("%s%s%s", users, *users ? ":" : "", library);
    setenv(PRELOAD, list, true);
    free(list);
    return STATUS_OK;
}

static bool lacks_loader(const struct source *source)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) part;
    if (!source_read(source, 0, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof part)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++)
        if (!source_read(source, header.e_phoff + i * sizeof part, &part, sizeof part) ||
            part.p_type == PT_INTERP)
            return false;
    return true;
}

static bool is_static(const char *program)
{
    struct source source;
    char *path = program_find(program);
    bool is_open = path && source_open(&source, path) == 0;
    bool result = is_open && lacks_loader(&source);
    if (is_open)
        source_close(&source);
    free(path);
    return result;
}

static int export_hook(const struct hook *hook, const char *program)
{
    char *library = find_library(hook);
    if (!library)
        return cli_fail("hook %s is not in %s/hooks; %s, and build pmtap again" NOT_STARTED,
                        hook->name, pmtap_settings.plugin_path, hook->to_build);
    bool is_preloaded = strcmp(hook->variable, PRELOAD) == 0;
    int status = is_preloaded ? preload(library) : setenv(hook->variable, library, true) != 0;
    /* It may still start programs that are not. */
    if (status == STATUS_OK && is_preloaded && is_static(program))
        cli_fail("%s is statically linked, so hook %s cannot enter it; link it with %s instead",
                 program, hook->name, hook->to_link);
    free(library);
    return status;
}

int run_hooks_export(const struct lines *chosen, const char *program)
{
    int status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < chosen->count; i++)
        status = export_hook(hook_named(text_of(chosen->items[i])), program);
    return status;
}

void run_hooks_advise(const struct lines *chosen)
{
    for (size_t i = 0; i < chosen->count; i++) {
        const struct hook *hook = hook_named(text_of(chosen->items[i]));
        cli_fail("hook %s records a process once it %s; a launcher must pass on %s and the PMTAP_* "
                 "variables",
                 hook->name, hook->to_record, hook->variable);
    }
}
