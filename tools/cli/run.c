/* pmtap run: its options, and the way from checks to the program's status. */
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/run_check.h"
#include "cli/run_hooks.h"
#include "cli/run_keeper.h"
#include "cli/run_program.h"
#include "cli/run_settings.h"
#include "identity.h"
#include "launcher.h"
#include "settings.h"

#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: pmtap run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
    "Runs a program with recording on, and returns its exit status.\n\n"
    "  -c, --config FILE    read settings from FILE\n"
    "  -o, --output DIR     put recordings in DIR (pmtap-out)\n"
    "  -s, --set KEY=VALUE  one setting, such as -s cpu.events=cycles; beats files and variables\n"
    "      --hook NAME,...  record a program as it is: sample, io, mpi, nvtx, roctx, mstx,\n"
    "                       kokkos or ompt\n"
    "  -q, --quiet          print no summary\n";

struct request {
    const char *config;
    struct lines flags, hooks;
    bool is_quiet, wants_help;
};

static int parse(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"output", required_argument, NULL, 'o'},
        {"set", required_argument, NULL, 's'},
        {"quiet", no_argument, NULL, 'q'},
        {"hook", required_argument, NULL, 'k'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, "+:c:o:s:qh", options)) != -1;) {
        if (option == '?' ||
            (option == 'k' && run_hooks_choose(optarg, &request->hooks) != STATUS_OK))
            return STATUS_MISUSE;
        if (option == 'c' && (request->config || !*optarg))
            return cli_misuse("run", "-c takes one file");
        if (option == 'c')
            request->config = optarg;
        else if (option == 'o' || option == 's')
            lines_add(&request->flags, "%s%s", option == 'o' ? "output=" : "", optarg);
        request->is_quiet |= option == 'q';
        request->wants_help |= option == 'h';
    }
    if (optind == argc && !request->wants_help)
        return cli_misuse("run", "name the program to run");
    return STATUS_OK;
}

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

static int run(struct request *request, char **argv)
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

int command_run(int argc, char **argv)
{
    struct request request = {0};
    int status = parse(&request, argc, argv);
    if (status == STATUS_OK && request.wants_help)
        fputs(usage, stdout);
    else if (status == STATUS_OK)
        status = run(&request, argv + optind);
    lines_free(&request.flags);
    lines_free(&request.hooks);
    return status;
}
