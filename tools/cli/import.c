/* pmtap import: makes a recording from a vendor's CSV, or joins the CSV to one. */
#include "cli/commands.h"
#include "cli/options.h"
#include "console/prefix.h"
#include "import/join.h"
#include "import/standalone.h"

#include <stdlib.h>

enum naming { BY_TYPE, BY_OPERATOR };

static const char *const naming_names[] = {[BY_TYPE] = "type", [BY_OPERATOR] = "operator", NULL};

struct request {
    const char *directory;
    char *into;
    struct selection selection;
    struct source_options options;
    char **paths;
    size_t path_count;
};

static int check_request(const struct request *request)
{
    if (request->directory && (request->into || request->selection.run || request->selection.ranks))
        return cli_misuse("import", "-o does not go with --into, --run or --rank");
    /* The time of the other kernels would pass for idle. */
    if (request->options.has_dispatch && !request->directory)
        return cli_misuse("import", "--dispatch goes with -o");
    return STATUS_OK;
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
            cli_misuse("import", "%s; to import a CSV, add -o DIR or --into PATH", catalog.error);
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

static int import(const struct arguments *arguments)
{
    struct request request = {
        .directory = option_value(arguments, "output"),
        .into = option_value(arguments, "into"),
        .selection = {.run = option_value(arguments, "run"),
                      .ranks = option_value(arguments, "rank")},
        .options = {.groups = option_value(arguments, "groups"),
                    .arch = option_value(arguments, "arch"),
                    .has_dispatch = option_is_given(arguments, "dispatch"),
                    .dispatch = option_count(arguments, "dispatch", 0),
                    .by_operator = option_choice(arguments, "by") == BY_OPERATOR},
        .paths = arguments->operands,
        .path_count = arguments->operand_count,
    };
    if (check_request(&request) != STATUS_OK)
        return STATUS_MISUSE;
    char *groups = path_in_prefix("lib/pmtap/groups");
    request.options.group_root = groups ? groups : "/usr/lib/pmtap/groups";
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

static const struct command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .help = "write a recording of its own into DIR"},
    {.name = "into",
     .value = "PATH",
     .is_single = true,
     .help = "join the CSV to the process at or below PATH that it was captured in"},
    {.name = "run",
     .value = "ID|all",
     .help = "join to this run; the default is all, or with --into the newest"},
    OPTION_RANK,
    {.name = "groups",
     .value = "LIST",
     .help = "work out these groups' formulas, and not all that the counters serve"},
    {.name = "arch", .value = "NAME", .help = "the chip, such as gfx90a, if the files do not say"},
    {.name = "dispatch", TAKES_COUNT, .help = "take only the rows with this dispatch or task id"},
    {.name = "by",
     .value = "UNIT",
     .choices = naming_names,
     .has_default = true,
     .help = "what an Ascend kernel is named by"},
    {0},
};

static const struct command_example examples[] = {
    {"A file of rocprofv3, as a run that pmtap report reads:",
     "pmtap import -o runs/a counter_collection.csv"},
    {"The captures that the ascend backend made in a run:", "pmtap import pmtap-out"},
    {0},
};

const struct command import_command = {
    .name = "import",
    .summary = "read a vendor's CSV of kernels and counters",
    .synopses =
        WORDS("[OPTION]... -o DIR CSV...", "[OPTION]... --into PATH CSV...", "[OPTION]... PATH..."),
    .description = "Reads the kernels and counters that rocprof, msprof or torch_npu exported, and "
                   "lists the files it wrote. A CSV may be a folder of them, and a PATH is a "
                   "recording or a directory that holds some. With only a PATH, it joins the "
                   "captures that the ascend backend made there.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_PATHS,
    .if_no_operand = "name a CSV file, a folder of them, or a run directory",
    .shows_progress = true,
    .run = import,
};
