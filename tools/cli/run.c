/* pmtap run: its options, and the way from checks to the program's status. */
#include "cli/commands.h"
#include "cli/options.h"
#include "identity.h"
#include "launch/check.h"
#include "launch/environment.h"
#include "launch/hooks.h"
#include "launch/keeper.h"
#include "launch/program.h"
#include "launcher.h"
#include "settings.h"

#include <stdlib.h>
#include <unistd.h>

struct request {
    const char *config;
    struct lines flags, hooks;
    bool is_quiet;
};

static const char *export_tree(void)
{
    static char tree[PMTAP_ID_TEXT_SIZE];
    uint8_t id[PMTAP_RECORDING_ID_SIZE];
    pmtap_random_id(id, tree);
    setenv("PMTAP_TREE", tree, true);
    return tree;
}

/* Of the copies that a launcher starts, one speaks for all. */
static bool is_later_rank(void)
{
    struct pmtap_launch launch;
    pmtap_launch_find(&launch);
    return (uint32_t)launch.rank > 1;
}

/* The sample hook only starts recording, and its backend does the rest. */
static const char *backend_of_hooks(const struct lines *hooks)
{
    for (size_t i = 0; i < hooks->count; i++)
        if (text_is(text_of(hooks->items[i]), "sample"))
            return "sample";
    return NULL;
}

static int launch(struct request *request, char **argv)
{
    static struct keeper keeper; /* its thread may outlive this call */
    struct program program;
    program_prepare(&program);
    run_settings_read(request->config, &request->flags);
    if (run_hooks_check(&request->hooks) != STATUS_OK ||
        run_settings_prepare(backend_of_hooks(&request->hooks), &keeper.hooks) != STATUS_OK ||
        run_hooks_export(&request->hooks, argv[0]) != STATUS_OK ||
        run_check_output(pmtap_settings.output, &keeper.is_output_new) != STATUS_OK)
        return STATUS_FAILED;
    keeper.tree = export_tree();
    keeper.program = argv[0];
    keeper.chosen_hooks = request->hooks;
    keeper.is_quiet = request->is_quiet || is_later_rank();

    int status = program_start(&program, argv);
    if (status != STATUS_OK) {
        if (keeper.is_output_new)
            rmdir(pmtap_settings.output);
        return status;
    }
    keeper_start(&keeper);
    int wait_status = program_wait(&program);
    if (!keeper_finish(&keeper, wait_status))
        _exit(program_end_alike(wait_status));
    return program_end_alike(wait_status);
}

static int run(const struct arguments *arguments)
{
    struct request request = {.config = option_value(arguments, "config"),
                              .is_quiet = option_is_given(arguments, "quiet")};
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *given = &arguments->options[i];
        if (option_is(given, "hook"))
            run_hooks_choose(given->value, &request.hooks);
        else if (option_is(given, "output"))
            lines_add(&request.flags, "output=%s", given->value);
        else if (option_is(given, "set"))
            lines_add(&request.flags, "%s", given->value);
    }
    int status = launch(&request, arguments->operands);
    lines_free(&request.flags);
    lines_free(&request.hooks);
    return status;
}

static const struct command_option options[] = {
    OPTION_CONFIG,
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "put recordings in DIR, and not in pmtap-out"},
    OPTION_SET("one setting, such as cpu.events=cycles; beats files and variables"),
    {.name = "hook",
     .value = "NAME",
     .choices = run_hook_names,
     .is_list = true,
     .help = "record a program as it is"},
    {.name = "quiet", .letter = 'q', .help = "print no summary"},
    {0},
};

static const struct command_example examples[] = {
    {"A program that marks its regions, with counters:",
     "pmtap run -s cpu.groups=ipc,memory -- ./app"},
    {"The hot functions and the files of any program:",
     "pmtap run -o runs/a --hook sample,io -- ./app"},
    {"Each rank of an MPI job:", "mpirun -n 4 pmtap run --hook mpi -- ./app"},
    {0},
};

static const struct command_status statuses[] = {
    {STATUS_OK, "the program's own status, as is any other once it has started"},
    {STATUS_FAILED, "the settings are wrong, or the recordings could not be written"},
    {126, "the program cannot be run"},
    {127, "the program was not found"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .summary = "run a program with recording on",
    .synopses = WORDS("[OPTION]... [--] PROGRAM [ARGUMENT]..."),
    .description = "Checks the settings, runs a program with recording on, and saves its data even "
                   "if it is killed. Standard output and the exit status are the program's.",
    .options = options,
    .examples = examples,
    .statuses = statuses,
    .operands = OPERANDS_PROGRAM,
    .if_no_operand = "name the program to run",
    .run = run,
};
