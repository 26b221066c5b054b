#include "fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/slice_count.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "format.h"
#include "reader/memory.h"

static const char *const reports[] = {"--format text",
                                      "--all --by thread",
                                      "--flat",
                                      "--root a --rank 0-3",
                                      "--stacks",
                                      "--format json --by thread",
                                      "--format json --flat",
                                      "--format json --root a/b",
                                      "--format csv --by thread",
                                      "--format csv --stacks"};
static const char *const exports[] = {"-o -", "-o - --max-slices 0", "-o - --max-slices 3",
                                      "-o - --steps 1-2", "-o - --from 1us --to 9ms"};

static int input = -1;
static char input_path[32];

void refute(const char *claim)
{
    __sanitizer_report_error_summary(string_format("untrue: %s", claim));
    abort();
}

/* A recording names its arena, and a mutated name could be that of any file on this machine. */
int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...)
{
    if (strcmp(path, input_path) == 0)
        return __real_open(path, flags);
    errno = ENOENT;
    return -1;
}

static void redirect(void)
{
    input = memfd_create("input", 0);
    REQUIRE(input >= 0 && dup2(memfd_create("output", 0), STDOUT_FILENO) == STDOUT_FILENO);
    snprintf(input_path, sizeof input_path, "/proc/self/fd/%d", input);
    setenv("PMTAP_ARENA_DIR", input_path, true); /* no directory, so no arena is found */
}

/* Returns whether the command succeeded. The caller frees the bytes of `printed`. */
static bool run(int (*command)(int, char **), const char *options, struct text *printed)
{
    char *line = string_format("pmtap %s %s", options, input_path), *words[16] = {0};
    int count = 0;
    for (char *rest = line; rest;)
        words[count++] = strsep(&rest, " ");
    rewind(stdout);
    optind = 0;
    int status = command(count, words);
    REQUIRE(status == STATUS_OK || status == STATUS_FAILED);
    REQUIRE(fflush(stdout) == 0);
    size_t length = (size_t)ftell(stdout);
    char *bytes = allocate(length, 1);
    REQUIRE(pread(STDOUT_FILENO, bytes, length, 0) == (ssize_t)length);
    *printed = (struct text){bytes, length};
    free(line);
    return status == STATUS_OK;
}

static bool is_safe_for_a_terminal(struct text rest)
{
    while (rest.length) {
        uint32_t character;
        size_t length = text_decode(rest, &character);
        if (!length || (character < ' ' && character != '\n' && character != '\r'))
            return false;
        rest = (struct text){rest.bytes + length, rest.length - length};
    }
    return true;
}

static bool report(const char *options)
{
    struct text printed;
    bool is_done = run(command_report, options, &printed);
    REQUIRE(is_safe_for_a_terminal(printed));
    free((char *)printed.bytes);
    return is_done;
}

static void export(const char *options)
{
    struct text trace;
    if (run(command_export, options, &trace))
        REQUIRE(count_slices((const uint8_t *)trace.bytes, trace.length).unpaired == 0);
    free((char *)trace.bytes);
}

bool run_commands(const uint8_t *recording, size_t size)
{
    if (input < 0)
        redirect();
    REQUIRE(ftruncate(input, 0) == 0 && pwrite(input, recording, size, 0) == (ssize_t)size);
    uint32_t choice = pmtap_checksum(recording, size);
    report(reports[choice % COUNT_OF(reports)]);
    export(exports[choice / COUNT_OF(reports) % COUNT_OF(exports)]);
    return report("--format json");
}
