#include "launch/hooks.h"

#include "console/say.h"
#include "launch/check.h"
#include "launch/executable.h"
#include "reader/catalog.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD"

enum {
    HOOK_MPI,
    HOOK_IO,
    HOOK_SAMPLE,
    HOOK_NVTX,
    HOOK_ROCTX,
    HOOK_MSTX,
    HOOK_KOKKOS,
    HOOK_OMPT,
    HOOK_COUNT
};

const char *const run_hook_names[HOOK_COUNT + 1] = {
    [HOOK_MPI] = "mpi",     [HOOK_IO] = "io",     [HOOK_SAMPLE] = "sample", [HOOK_NVTX] = "nvtx",
    [HOOK_ROCTX] = "roctx", [HOOK_MSTX] = "mstx", [HOOK_KOKKOS] = "kokkos", [HOOK_OMPT] = "ompt"};

static const struct hook {
    const char *variable;   /* PRELOAD, which is added to, or one that names a single library */
    const char *separators; /* at which its reader would split a path */
    const char *to_record, *to_build, *to_link;
    const char *former_variable; /* of the runtime's older versions */
    const char *deaf_library;    /* a runtime that never calls a tool */
    const char *if_deaf;
    bool sees_all; /* it records any process, and so does not leave its name as a sign */
} hooks[HOOK_COUNT] = {
    [HOOK_MPI] = {PRELOAD, ": ", .to_record = "calls a shared MPI library",
                  .to_build = "install Open MPI or MPICH with its headers, and ",
                  .to_link = "libpmtap-openmpi.a or libpmtap-mpich.a"},
    [HOOK_IO] = {PRELOAD, ": ",
                 .to_record =
                     "uses a file through the shared C library, but bash and short child processes "
                     "only with -s short_commands=on"},
    [HOOK_SAMPLE] = {PRELOAD, ": ", .to_record = "has worked for 100 ms, and is no shell",
                     .to_build = "install libunwind-dev, and ", .sees_all = true},
    [HOOK_NVTX] = {"NVTX_INJECTION64_PATH", "",
                   .to_record =
                       "makes an NVTX range or mark, which many libraries do only when asked to"},
    [HOOK_ROCTX] = {PRELOAD, ": ",
                    .to_record = "makes a range or mark in a ROCTx library that it links"},
    [HOOK_MSTX] = {"MSTX_INJECTION_PATH", "", .to_record = "makes an mstx range or mark"},
    [HOOK_KOKKOS] = {"KOKKOS_TOOLS_LIBS", ";",
                     .to_record = "runs a kernel or region in a Kokkos that was built with libdl",
                     .former_variable = "KOKKOS_PROFILE_LIBRARY"},
    [HOOK_OMPT] =
        {"OMP_TOOL_LIBRARIES", ":",
         .to_record =
             "runs a parallel region in a runtime with OMPT, such as LLVM's libomp but not "
             "GCC's libgomp, unless OMP_TOOL is disabled",
         .deaf_library = "libgomp.so",
         .if_deaf =
             "uses GCC's libgomp, which never calls a tool; run it on LLVM's libomp, as with "
             "LD_PRELOAD=libomp.so.5"},
};

static const char *name_of(const struct hook *hook)
{
    return run_hook_names[hook - hooks];
}

static const struct hook *hook_named(struct text name)
{
    for (size_t i = 0; i < HOOK_COUNT; i++)
        if (text_is(name, run_hook_names[i]))
            return &hooks[i];
    abort(); /* the command line has been checked */
}

void run_hooks_choose(const char *list, struct lines *chosen)
{
    for (struct text rest = text_of(list); rest.length;) {
        struct text name = text_split(&rest, ',');
        bool is_new = true;
        for (size_t i = 0; i < chosen->count; i++)
            is_new &= !text_is(name, chosen->items[i]);
        if (is_new)
            lines_add(chosen, "%s", name_of(hook_named(name)));
    }
}

/* The caller frees it. */
static char *find_library(const struct hook *hook)
{
    char *found = NULL;
    for (struct text rest = text_of(pmtap_settings.plugin_path); !found && rest.length;) {
        struct text directory = text_split(&rest, ':');
        char *path = string_format("%.*s/hooks/%s.so", (int)directory.length, directory.bytes,
                                   name_of(hook));
        found = directory.length ? realpath(path, NULL) : NULL;
        free(path);
    }
    return found;
}

static int refuse_missing(const struct hook *hook)
{
    return cli_fail("hook %s is not in %s/hooks; %sbuild pmtap again" NOT_STARTED, name_of(hook),
                    pmtap_settings.plugin_path, hook->to_build ? hook->to_build : "");
}

int run_hooks_check(const struct lines *chosen)
{
    for (size_t i = 0; i < chosen->count; i++) {
        const struct hook *hook = hook_named(text_of(chosen->items[i]));
        char *library = find_library(hook);
        if (!library)
            return refuse_missing(hook);
        free(library);
    }
    return STATUS_OK;
}

static void preload(const char *library)
{
    const char *users = getenv(PRELOAD);
    users = users ? users : "";
    for (struct text rest = text_of(users); rest.length;)
        if (text_is(text_split(&rest, ':'), library))
            return;
    char *list = string_format("%s%s%s", users, *users ? ":" : "", library);
    setenv(PRELOAD, list, true);
    free(list);
}

static int check_unclaimed(const struct hook *hook, const char *variable, const char *library)
{
    const char *other = variable ? getenv(variable) : NULL;
    if (!other || !*other || strcmp(other, library) == 0)
        return STATUS_OK;
    return cli_fail("%s already names %s, and only one tool can attach; unset it, or leave out "
                    "hook %s" NOT_STARTED,
                    variable, other, name_of(hook));
}

static int inject(const struct hook *hook, const char *library, const char *program)
{
    const char *separator = strpbrk(library, hook->separators);
    if (separator)
        return cli_fail("%s cannot hold a path with '%c', as %s has; move pmtap" NOT_STARTED,
                        hook->variable, *separator, library);
    if (strcmp(hook->variable, PRELOAD) == 0) {
        preload(library);
        return STATUS_OK;
    }
    if (check_unclaimed(hook, hook->variable, library) != STATUS_OK ||
        check_unclaimed(hook, hook->former_variable, library) != STATUS_OK)
        return STATUS_FAILED;
    setenv(hook->variable, library, true);
    /* A runtime that knows the new variable complains of the former. */
    if (hook->former_variable && (executable_kind(program) == EXECUTABLE_SCRIPT ||
                                  !executable_mentions(program, hook->variable)))
        setenv(hook->former_variable, library, true);
    return STATUS_OK;
}

/* It runs all the same, since it may start programs that a hook can enter. */
static void warn_if_closed(const struct hook *hook, const char *program)
{
    if (executable_changes_user(program))
        cli_fail("%s is set-user-id or set-group-id, so hook %s cannot record it; run a copy "
                 "without that bit",
                 program, name_of(hook));
    else if (executable_kind(program) == EXECUTABLE_STATIC)
        cli_fail("%s is statically linked, so hook %s cannot enter it; link it %s%s instead",
                 program, name_of(hook), hook->to_link ? "with " : "dynamically",
                 hook->to_link ? hook->to_link : "");
}

static int export_hook(const struct hook *hook, const char *program)
{
    char *library = find_library(hook);
    if (!library)
        return refuse_missing(hook);
    int status = inject(hook, library, program);
    if (status == STATUS_OK)
        warn_if_closed(hook, program);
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

/* A hook that sees something leaves its own name among the recording's. */
static bool has_seen_anything(const struct hook *hook, const struct run *run)
{
    bool is_found = hook->sees_all;
    for (size_t i = 0; !is_found && i < run->count; i++) {
        struct profile profile;
        if (!recording_peek(run->recordings[i], &profile))
            continue;
        for (size_t j = 0; j < profile.string_count; j++)
            is_found |= text_is(profile.strings[j], name_of(hook));
        profile_free(&profile);
    }
    return is_found;
}

static void explain_silence(const struct hook *hook, const char *program)
{
    if (hook->deaf_library && executable_mentions(program, hook->deaf_library))
        cli_fail("hook %s saw nothing: %s %s", name_of(hook), program, hook->if_deaf);
    else
        cli_fail("hook %s saw nothing: it records a process that %s; a launcher must pass on "
                 "%s and the PMTAP_* variables",
                 name_of(hook), hook->to_record, hook->variable);
}

void run_hooks_explain_silence(const struct lines *chosen, const char *program, const char *tree)
{
    struct catalog catalog;
    if (!chosen->count)
        return;
    bool has_any = catalog_open(&catalog, (char *[]){(char *)pmtap_settings.output}, 1) &&
                   catalog_select(&catalog, &(struct selection){.run = "all", .tree = tree});
    for (size_t i = 0; i < chosen->count; i++) {
        const struct hook *hook = hook_named(text_of(chosen->items[i]));
        bool has_seen = false;
        for (size_t j = 0; has_any && !has_seen && j < catalog.run_count; j++)
            has_seen = has_seen_anything(hook, &catalog.runs[j]);
        if (!has_seen)
            explain_silence(hook, program);
    }
    catalog_free(&catalog);
}
