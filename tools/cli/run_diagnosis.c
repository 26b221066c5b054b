#include "cli/run_diagnosis.h"

#include "cli/cli.h"
#include "cli/run_program.h"
#include "reader/chunks.h"
#include "settings.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOTHING "nothing was recorded: "

enum { WINDOW = 1 << 16, OVERLAP = 32, SEARCH_LIMIT = 256 << 20 };
enum kind { UNKNOWN, SCRIPT, UNLINKED, LINKED };

/* The static library leaves a variable's name in a program, and the shared one its own. */
static bool mentions_pmtap(const struct source *source)
{
    static const char *const marks[] = {"PMTAP_OUTPUT", "libpmtap.so"};
    static char window[WINDOW];
    for (uint64_t at = 0; at < pmtap_min(source->size, SEARCH_LIMIT); at += WINDOW - OVERLAP) {
        size_t length = pmtap_min(source->size - at, WINDOW);
        if (!source_read(source, at, window, length))
            return false;
        for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
            if (memmem(window, length, marks[i], strlen(marks[i])))
                return true;
    }
    return false;
}

static enum kind kind_of(const char *path)
{
    struct source source;
    char magic[SELFMAG];
    if (!path || source_open(&source, path) != 0)
        return UNKNOWN;
    enum kind kind = SCRIPT;
    if (source_read(&source, 0, magic, SELFMAG) && memcmp(magic, ELFMAG, SELFMAG) == 0)
        kind = mentions_pmtap(&source) ? LINKED : UNLINKED;
    source_close(&source);
    return kind;
}

static bool changes_user(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                        (status.st_mode & S_ISGID && status.st_gid != getgid()));
}

static void explain_linked(const char *program, const char *path, int wait_status)
{
    if (changes_user(path))
        cli_fail(NOTHING "%s is set-user-id or set-group-id, and so ignores pmtap's settings; run "
                         "a copy without that bit",
                 program);
    else if (WIFSIGNALED(wait_status) && pmtap_is_word(pmtap_settings.arena_dir, "none"))
        cli_fail(NOTHING "%s was killed before its first flush; set arena_dir to keep the data of "
                         "a killed program",
                 program);
    else
        cli_fail(NOTHING "%s links pmtap, but %s before its first PMTAP_BEGIN or other event, "
                         "unless a message above says otherwise; check that it gets that far",
                 program, WIFSIGNALED(wait_status) ? "was killed" : "ended");
}

static void advise(const struct lines *hooks)
{
    char *names = string_format("%s", "");
    for (size_t i = 0; i < hooks->count; i++)
        string_append(&names, "%s%s", i ? ", " : "", hooks->items[i]);
    cli_fail("mark regions with PMTAP_BEGIN and PMTAP_END from pmtap.h, link libpmtap.a, and do "
             "not define PMTAP_DISABLE; a launcher must pass on the PMTAP_* variables%s%s",
             hooks->count ? " and " : "", names);
    if (hooks->count)
        cli_fail("without regions, a program records only once it uses a device whose driver "
                 "heeds %s; pmtap doctor says which devices work here",
                 names);
    free(names);
}

void explain_no_recording(const char *program, int wait_status, const struct lines *hooks)
{
    char *path = program_find(program);
    enum kind kind = kind_of(path);
    if (kind == LINKED) {
        explain_linked(program, path, wait_status);
    } else {
        cli_fail(NOTHING "%s %s, and nothing that it started recorded for this run", program,
                 kind == UNLINKED ? "does not link pmtap"
                 : kind == SCRIPT ? "is a script"
                                  : "has no regions");
        advise(hooks);
    }
    free(path);
}
