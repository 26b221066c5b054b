/* pmtap check-plugin: hands over to the program built from tools/check, which replaces malloc. */
#include "cli/commands.h"
#include "cli/options.h"
#include "console/prefix.h"
#include "reader/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define USUAL_TIMEOUT "30s"

static bool is_timeout(const char *value)
{
    return is_duration(value) && strtod(value, NULL) > 0;
}

static int check_plugin(const struct arguments *arguments)
{
    if (arguments->operand_count != 1)
        return cli_misuse("check-plugin", "name one plugin's file");
    char *path = path_in_prefix("lib/pmtap/check/check-plugin");
    if (!path)
        return cli_fail("cannot find where pmtap is installed: %s", strerror(errno));
    char *timeout = option_value(arguments, "timeout");
    char *first[] = {path, arguments->operands[0], timeout ? timeout : USUAL_TIMEOUT};
    char **words = allocate(COUNT_OF(first) + arguments->option_count + 1, sizeof *words);
    memcpy(words, first, sizeof first);
    for (size_t i = 0, count = COUNT_OF(first); i < arguments->option_count; i++)
        if (option_is(&arguments->options[i], "set"))
            words[count++] = arguments->options[i].value;
    execv(path, words);
    int status = cli_fail("cannot run %s: %s", path, strerror(errno));
    free(words);
    free(path);
    return status;
}

static const struct command_option options[] = {
    OPTION_SET("one of its settings, such as cpu.events=cycles"),
    {.name = "timeout",
     .letter = 't',
     .value = "TIME",
     .accepts = is_timeout,
     .expected = "a time above 0 with its unit, such as " USUAL_TIMEOUT,
     .help = "how long a callback may take before it counts as hung (" USUAL_TIMEOUT ")"},
    {0},
};

static const struct command_example examples[] = {
    {"A backend that has just been built:", "pmtap check-plugin ./backend.so"},
    {0},
};

static const struct command_status statuses[] = {
    {STATUS_OK, "it conforms"},
    {STATUS_FAILED, "it does not, or could not be checked"},
    {STATUS_MISUSE, "a wrong command line or setting"},
    {0},
};

const struct command check_plugin_command = {
    .name = "check-plugin",
    .summary = "test a backend against the rules for plugins",
    .synopses = WORDS("[OPTION]... FILE"),
    .description = "Tests a backend against the rules of pmtap_plugin.h, in ordinary use and with "
                   "each thing that its host may refuse it.",
    .options = options,
    .examples = examples,
    .statuses = statuses,
    .operands = OPERANDS_PATHS,
    .run = check_plugin,
};
