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
#include "cli/commands.h"
#include "format.h"
#include "reader/memory.h"

static const char *const reports[] = {"--format text",
                                      "--all --by thread",
                                      "--flat --run all",
                                      "--root a --rank 0-3",
                                      "--stacks",
                                      "--format json --by thread",
                                      "--format json --flat",
                                      "--format json --root a/b",
                                      "--format html --run all",
                                      "--format csv --by thread",
                                      "--format csv --stacks",
                                      "--format csv --table kernels",
                                      "--format csv --table devices",
                                      "--format csv --table steps"};
static const char *const exports[] = {
    "-o -",          "-o - --max-slices 0 --run all", "-o - --max-slices 3", "-o - --steps 1-2",
    "-o - --rank 1", "-o - --from 1us --to 9ms"};
static const char *const replays[] = {"--format text", "--balance a --network 0.5",
                                      "--format json --scale a=3@1 --balance b",
                                      "--scale b=0 --network 1e9"};
static const char *const diffs[] = {
    "--fail-above 5% --min-time 1us",
    "--format json --flat --metric self --fail-above 0% --allow incomplete,ranks",
    "--format html --metric energy",
    "--all --metric device --root a",
    "--format html --metric flops/s",
    "--metric per-call --rank 0-1",
    "--format json --metric max-time"};

enum { FILE_LIMIT = 4, STATUS_REGRESSED = 3 };

static struct input {
    int descriptor;
    char path[32];
} inputs[FILE_LIMIT];
static size_t input_count;

void refute(const char *claim)
{
    __sanitizer_report_error_summary(string_format("untrue: %s", claim));
    abort();
}

/* A recording names its arena, and a mutated name could be that of any file on this machine. */
int __real_open(const char *path, int flags, ...);
int __wrap_open(const char *path, int flags, ...)
{
    for (size_t i = 0; i < input_count; i++) {
        if (strcmp(path, inputs[i].path) == 0)
            return __real_open(path, flags);
    }
    errno = ENOENT;
    return -1;
}

static void redirect(void)
{
    for (struct input *input = inputs; input < inputs + FILE_LIMIT; input++) {
        input->descriptor = memfd_create("input", 0);
        snprintf(input->path, sizeof input->path, "/proc/self/fd/%d", input->descriptor);
    }
    REQUIRE(dup2(memfd_create("output", 0), STDOUT_FILENO) == STDOUT_FILENO);
    setenv("PMTAP_ARENA_DIR", inputs->path, true); /* no directory, so no arena is found */
}

size_t first_file_size(const uint8_t *files, size_t size)
{
    const uint8_t *next =
        size ? memmem(files + 1, size - 1, PMTAP_FILE_MAGIC, strlen(PMTAP_FILE_MAGIC)) : NULL;
    return next ? (size_t)(next - files) : size;
}

static void add_input(const uint8_t *bytes, size_t size)
{
    int descriptor = inputs[input_count++].descriptor;
    REQUIRE(ftruncate(descriptor, 0) == 0 && pwrite(descriptor, bytes, size, 0) == (ssize_t)size);
}

/* Returns whether the command succeeded. The caller frees the bytes of `printed`. */
static bool run(const struct command *command, const char *options, struct text *printed)
{
    char *line = string_format("pmtap %s", options), *words[16] = {0};
    int count = 0;
    for (char *rest = line; rest;)
        words[count++] = strsep(&rest, " ");
    bool is_diff = command == &diff_command; /* of the first file and the last */
    for (size_t i = 0; i < (is_diff ? 1 : input_count); i++)
        words[count++] = inputs[i].path;
    if (is_diff)
        words[count++] = inputs[input_count - 1].path;
    rewind(stdout);
    int status = command_execute(command, count, words);
    REQUIRE(status == STATUS_OK || status == STATUS_FAILED ||
            (is_diff && status == STATUS_REGRESSED));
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

static bool print(const struct command *command, const char *options)
{
    struct text printed;
    bool is_done = run(command, options, &printed);
    REQUIRE(is_safe_for_a_terminal(printed));
    free((char *)printed.bytes);
    return is_done;
}

static void export(const char *options)
{
    struct text trace;
    if (run(&export_command, options, &trace))
        REQUIRE(count_slices((const uint8_t *)trace.bytes, trace.length).unpaired == 0);
    free((char *)trace.bytes);
}

bool run_commands(const uint8_t *files, size_t size, bool is_one_file)
{
    if (!inputs->path[0])
        redirect();
    input_count = 0;
    for (size_t done = 0, length; !input_count || (done < size && input_count < FILE_LIMIT);
         done += length) {
        length = is_one_file ? size : first_file_size(files + done, size - done);
        add_input(files + done, length);
    }
    uint32_t choice = pmtap_checksum(files, size);
    print(&report_command, reports[choice % COUNT_OF(reports)]);
    export(exports[choice / COUNT_OF(reports) % COUNT_OF(exports)]);
    print(&replay_command,
          replays[choice / COUNT_OF(reports) / COUNT_OF(exports) % COUNT_OF(replays)]);
    print(&diff_command, diffs[(choice >> 16) % COUNT_OF(diffs)]);
    return print(&report_command, "--format json --run all");
}
