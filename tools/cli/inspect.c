/* pmtap doctor and pmtap list, which have the same options. */
#include "cli/commands.h"
#include "cli/options.h"
#include "inspect/doctor.h"
#include "inspect/list.h"

enum format { TEXT, JSON };

static const char *const format_names[] = {[TEXT] = "text", [JSON] = "json", NULL};

static void start(struct inspection *inspection, const struct arguments *arguments)
{
    struct lines settings = option_settings(arguments);
    inspection_start(inspection, option_value(arguments, "config"), &settings);
    lines_free(&settings);
}

/* Here and in list, the output is opened last, so that no backend's child inherits it. */
static int doctor(const struct arguments *arguments)
{
    struct inspection inspection;
    start(&inspection, arguments);
    int verdict = doctor_examine(&inspection, arguments->operands);
    struct output output;
    int status = output_open(&output, option_value(arguments, "output"));
    if (status == STATUS_OK) {
        bool is_json = option_choice(arguments, "format") == JSON;
        (is_json ? doctor_json : doctor_text)(output.file, &inspection);
        status = output_close(&output);
    }
    inspection_free(&inspection);
    return status == STATUS_OK ? verdict : status;
}

static int list(const struct arguments *arguments)
{
    if (arguments->operand_count > 1)
        return cli_misuse("list", "give one pattern, and put a glob in quotes");
    const char *pattern = arguments->operands[0];
    struct inspection inspection;
    start(&inspection, arguments);
    int verdict = list_ask(&inspection);
    struct output output;
    int status = output_open(&output, option_value(arguments, "output"));
    if (status == STATUS_OK) {
        bool is_json = option_choice(arguments, "format") == JSON;
        (is_json ? list_json : list_text)(output.file, &inspection,
                                          pattern && *pattern ? pattern : NULL);
        status = output_close(&output);
    }
    inspection_free(&inspection);
    return status == STATUS_OK ? verdict : status;
}

static const struct command_option options[] = {
    OPTION_CONFIG,
    OPTION_SET("one setting, such as plugin_path=DIR; beats files and variables"),
    OPTION_FORMAT(format_names),
    OPTION_OUTPUT,
    {0},
};

static const struct command_status statuses[] = {
    {STATUS_OK, "success, even if this machine lacks some features"},
    {STATUS_FAILED, "a setting is wrong, a backend cannot be loaded, crashes or hangs, or the "
                    "output cannot be written"},
    {0},
};

static const struct command_example doctor_examples[] = {
    {"What works on this machine:", "pmtap doctor"},
    {"Whether these events can be counted:", "pmtap doctor -s cpu.events=cycles,page-faults cpu"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "say what works here, and how to cure what does not",
    .synopses = WORDS("[OPTION]... [BACKEND]..."),
    .description =
        "Says what works on this machine, and for what does not, the cause and the cure. A BACKEND "
        "is a name or the path of a plugin; the default is all that are installed.",
    .options = options,
    .examples = doctor_examples,
    .statuses = statuses,
    .operands = OPERANDS_BACKENDS,
    .run = doctor,
};

static const struct command_example list_examples[] = {
    {"Every metric group of the CPU:", "pmtap list cpu.groups"},
    {"Whatever counts faults:", "pmtap list '*-faults'"},
    {0},
};

const struct command list_command = {
    .name = "list",
    .summary = "show backends, devices, events and groups",
    .synopses = WORDS("[OPTION]... [PATTERN]"),
    .description =
        "Shows the backends, with their options, their devices, and the events, groups and metrics "
        "that the options take. PATTERN is a part of a name or of its help, or a glob such as "
        "'*-misses', in any letter case; BACKEND.KEY gives all names of one option.",
    .options = options,
    .examples = list_examples,
    .statuses = statuses,
    .operands = OPERANDS_BACKENDS,
    .run = list,
};
