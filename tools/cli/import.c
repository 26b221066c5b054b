/* pmtap import: makes a recording from a vendor's CSV, or joins the CSV to one. */
#include "analysis/machines.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/recover.h"
#include "import/join.h"
#include "import/standalone.h"
#include "system.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: pmtap import [OPTION]... -o DIR CSV...\n"
    "       pmtap import [OPTION]... RUN...\n"
    "       pmtap import [OPTION]... --into RUN CSV...\n"
    "Reads the kernels and counters that rocprof, msprof or torch_npu exported, and lists the\n"
    "files it wrote. A CSV may be a folder of them, and a RUN is a recording or a directory.\n"
    "With only a RUN, it joins the captures that the ascend backend made in it.\n\n"
    "  -o, --output DIR   write a recording of its own into DIR\n"
    "  --into RUN         join the CSV to the process of RUN that it was captured in\n"
    "  --run ID           join to this run (default: all; with --into, the newest)\n"
    "  --rank LIST        join to these ranks only, such as 0,4-7\n"
    "  --groups LIST      work out these groups' formulas (default: all that the counters serve)\n"
    "  --arch NAME        the chip, such as gfx90a, if the files do not say\n"
    "  --dispatch N       take only the rows with this dispatch or task id\n"
    "  --by-operator      name an Ascend kernel by its operator, and not by its type\n\n"
    "Example: pmtap import -o runs/a counter_collection.csv && pmtap report runs/a\n";

enum { INTO = 256, RUN, RANK, GROUPS, ARCH, DISPATCH, BY_OPERATOR };

struct request {
    const char *directory;
    char *into;
    struct selection selection;
    struct source_options options;
    char **paths;
    size_t path_count;
    bool wants_help;
};

static int take_option(struct request *request, int option, char *value)
{
    switch (option) {
    case 'o':
        request->directory = value;
        return *value ? STATUS_OK : cli_misuse("import", "a directory's name cannot be empty");
    case INTO:
        request->into = value;
        break;
    case RUN:
        request->selection.run = value;
        break;
    case RANK:
        request->selection.ranks = value;
        if (!rank_list_is_valid(value))
            return cli_misuse("import", "--rank takes a list such as 0,4-7, not '%s'", value);
        break;
    case GROUPS:
        request->options.groups = value;
        return *value ? STATUS_OK : cli_misuse("import", "the list of groups cannot be empty");
    case ARCH:
        request->options.arch = value;
        break;
    case DISPATCH:
        request->options.has_dispatch = true;
        request->options.dispatch = number_in(text_of(value), 10);
        if (request->options.dispatch == UINT64_MAX)
            return cli_misuse("import", "--dispatch takes a whole number, not '%s'", value);
        break;
    case BY_OPERATOR:
        request->options.by_operator = true;
        break;
    case 'h':
        request->wants_help = true;
        break;
    default:
        return STATUS_MISUSE;
    }
    return STATUS_OK;
}

static int parse(struct request *request, int argc, char **argv)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"into", required_argument, NULL, INTO},
        {"run", required_argument, NULL, RUN},
        {"rank", required_argument, NULL, RANK},
        {"groups", required_argument, NULL, GROUPS},
        {"arch", required_argument, NULL, ARCH},
        {"dispatch", required_argument, NULL, DISPATCH},
        {"by-operator", no_argument, NULL, BY_OPERATOR},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, ":o:h", options)) != -1;)
        if (take_option(request, option, optarg) != STATUS_OK)
            return STATUS_MISUSE;
    request->paths = argv + optind;
    request->path_count = (size_t)(argc - optind);
    if (request->wants_help)
        return STATUS_OK;
    if (!request->path_count)
        return cli_misuse("import", "name a CSV file, a folder of them, or a run directory");
    if (request->directory && (request->into || request->selection.run || request->selection.ranks))
        return cli_misuse("import", "-o does not go with --into, --run or --rank");
    /* The time of the other kernels would pass for idle. */
    if (request->options.has_dispatch && !request->directory)
        return cli_misuse("import", "--dispatch goes with -o");
    return STATUS_OK;
}

static char *group_root(void)
{
    char own_path[PMTAP_PATH_SIZE] = "";
    if (readlink("/proc/self/exe", own_path, sizeof own_path - 1) < 0)
        *own_path = '\0';
    return string_format("%s/lib/pmtap/groups", dirname(dirname(own_path)));
}

static bool is_export(const char *path)
{
    struct lines found = {0};
    free(source_find(path, &found));
    bool has_any = found.count > 0;
    lines_free(&found);
    return has_any;
}

static int import_captures(struct request *request, struct import_outcome *outcome)
{
    struct catalog catalog;
    int status = STATUS_OK;
    request->selection.run = request->selection.run ? request->selection.run : "all";
    if (catalog_open_recovered(&catalog, request->paths, request->path_count) &&
        catalog_select(&catalog, &request->selection)) {
        cli_warn(&catalog.warnings);
        join_captures(&catalog, &request->options, outcome);
    } else if (!catalog.count && is_export(request->paths[0])) {
        status =
            cli_misuse("import", "%s; to import a CSV, add -o DIR or --into RUN", catalog.error);
    } else {
        lines_add(&outcome->errors, "%s", catalog.error);
    }
    catalog_free(&catalog);
    return status;
}

static void import_into(struct request *request, const struct inputs *inputs,
                        struct import_outcome *outcome)
{
    struct catalog catalog;
    if (catalog_open_recovered(&catalog, &request->into, 1) &&
        catalog_select(&catalog, &request->selection)) {
        cli_warn(&catalog.warnings);
        join_inputs(&catalog, inputs, outcome);
    } else {
        lines_add(&outcome->errors, "%s", catalog.error);
    }
    catalog_free(&catalog);
}

/* An empty window does not cost a directory its other ones. */
static void add_path(struct inputs *inputs, const char *path, const struct source_options *options,
                     struct import_outcome *outcome)
{
    struct lines empties = {0};
    size_t before = inputs->count;
    inputs_add(inputs, path, options, &outcome->errors, &empties);
    for (size_t i = 0; i < empties.count; i++)
        lines_add(inputs->count > before ? &outcome->warnings : &outcome->errors, "%s",
                  empties.items[i]);
    lines_free(&empties);
}

/* Nothing is written unless all of them can be read. */
static void import_files(struct request *request, struct import_outcome *outcome)
{
    struct inputs inputs = {0};
    for (size_t i = 0; i < request->path_count; i++)
        add_path(&inputs, request->paths[i], &request->options, outcome);
    if (!outcome->errors.count && request->into)
        import_into(request, &inputs, outcome);
    else if (!outcome->errors.count)
        import_standalone(&inputs, request->directory, outcome);
    inputs_free(&inputs);
}

static int tell(const struct import_outcome *outcome)
{
    for (size_t i = 0; i < outcome->files.count; i++) {
        char *path = text_printable(text_of(outcome->files.items[i]));
        puts(path);
        free(path);
    }
    cli_warn(&outcome->warnings);
    for (size_t i = 0; i < outcome->errors.count; i++)
        fprintf(stderr, "pmtap: %s\n", outcome->errors.items[i]);
    if (outcome->exports.count)
        fputs("pmtap: some captures have no CSV yet; run this where CANN is installed, then import "
              "again:\n",
              stderr);
    for (size_t i = 0; i < outcome->exports.count; i++)
        fprintf(stderr, "%s\n", outcome->exports.items[i]);
    return outcome->errors.count || outcome->exports.count ? STATUS_FAILED : STATUS_OK;
}

int command_import(int argc, char **argv)
{
    struct request request = {0};
    if (parse(&request, argc, argv) != STATUS_OK)
        return STATUS_MISUSE;
    if (request.wants_help) {
        fputs(usage, stdout);
        return STATUS_OK;
    }
    char *groups = group_root();
    request.options.group_root = groups;
    struct import_outcome outcome = {0};
    int status = STATUS_OK;
    if (request.directory || request.into)
        import_files(&request, &outcome);
    else
        status = import_captures(&request, &outcome);
    status = status == STATUS_OK ? tell(&outcome) : status;
    lines_free(&outcome.files);
    lines_free(&outcome.warnings);
    lines_free(&outcome.errors);
    lines_free(&outcome.exports);
    free(groups);
    return status;
}
