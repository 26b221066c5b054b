/* pmtap report: its options, and the way from paths to output. */
#include "report/report.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "html/report.h"

#include <stdlib.h>
#include <string.h>

enum format { TEXT, JSON, CSV, HTML };

static const char *const format_names[] = {
    [TEXT] = "text", [JSON] = "json", [CSV] = "csv", [HTML] = "html", NULL};
static void (*const writers[])(FILE *, struct catalog *, const struct report_options *) = {
    [TEXT] = report_text, [JSON] = report_json, [CSV] = report_csv, [HTML] = report_html};

/* In the order of enum report_table. */
static const char *const table_names[] = {
    "regions", "kernels",   "devices", "steps", "nodes",      "calls",    "waits",    "blame",
    "clocks",  "functions", "files",   "sizes", "io-regions", "io-steps", "roofline", NULL};

static int check_options(const struct report_options *options, enum format format)
{
    if (options->shows_stacks && (options->is_flat || options->root || options->by_thread))
        return cli_misuse("report", "--stacks does not go with --flat, --root or --by");
    if (options->shows_stacks && format == HTML)
        return cli_misuse("report", "--stacks does not go with --format html");
    if (options->table != TABLE_REGIONS &&
        (format != CSV || options->shows_stacks || options->by_thread))
        return cli_misuse("report",
                          "--table goes with --format csv, and not with --stacks or --by");
    return STATUS_OK;
}

static int write_report(struct catalog *catalog, const struct report_options *options,
                        enum format format, const char *path)
{
    struct output output;
    if (check_root(catalog, options->root) != STATUS_OK || output_open(&output, path) != STATUS_OK)
        return STATUS_FAILED;
    writers[format](output.file, catalog, options);
    if (format == CSV)
        cli_warn(&catalog->warnings);
    return output_close(&output);
}

static int read_ceilings(struct ceilings_shelf *shelf, const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->option_count; i++) {
        if (strcmp(arguments->options[i].option->name, "ceilings") != 0)
            continue;
        char *error = ceilings_shelf_add(shelf, arguments->options[i].value);
        if (!error)
            continue;
        cli_fail("%s", error);
        free(error);
        ceilings_shelf_free(shelf);
        return STATUS_FAILED;
    }
    return STATUS_OK;
}

static int report(const struct arguments *arguments)
{
    enum format format = (enum format)option_choice(arguments, "format");
    struct report_options options = {
        .paths = arguments->operands,
        .path_count = arguments->operand_count,
        .run = option_value(arguments, "run"),
        .root = option_value(arguments, "root"),
        .is_flat = option_is_given(arguments, "flat"),
        .by_thread = option_is_given(arguments, "by"),
        .shows_stacks = option_is_given(arguments, "stacks"),
        .skips_timeline = option_is_given(arguments, "no-timeline"),
        .table = (enum report_table)option_choice(arguments, "table"),
        .shows_all = option_is_given(arguments, "all"),
    };
    if (check_options(&options, format) != STATUS_OK)
        return STATUS_MISUSE;
    if (read_ceilings(&options.ceilings, arguments) != STATUS_OK)
        return STATUS_FAILED;
    struct selection selection = {.run = options.run, .ranks = option_value(arguments, "rank")};
    struct catalog catalog;
    bool has_runs = catalog_open_recovered(&catalog, options.paths, options.path_count) &&
                    catalog_select(&catalog, &selection);
    if (has_runs)
        ceilings_shelf_search(&options.ceilings, &catalog, options.paths, options.path_count,
                              &catalog.warnings);
    int status = has_runs
                     ? write_report(&catalog, &options, format, option_value(arguments, "output"))
                     : cli_fail("%s", catalog.error);
    catalog_free(&catalog);
    ceilings_shelf_free(&options.ceilings);
    return status;
}

static const struct command_option options[] = {
    OPTION_FORMAT(format_names),
    OPTION_OUTPUT,
    OPTION_RUN,
    OPTION_RANK,
    OPTION_ROOT,
    {.name = "flat", .help = "by name over all paths, with recursion counted once"},
    {.name = "by", .value = "UNIT", .choices = WORDS("thread"), .help = "show each on its own"},
    {.name = "stacks", .help = "the regions that are open, with like ranks grouped"},
    {.name = "no-timeline",
     .help = "read only totals: no waiting, hot functions, joules by region or split of steps"},
    {.name = "ceilings",
     .value = "FILE",
     .help = "the CPU's roofs, from pmtap ceilings; without it, a file beside the recordings"},
    {.name = "table",
     .value = "TABLE",
     .choices = table_names,
     .has_default = true,
     .help = "for CSV"},
    {.name = "all", .help = "fold no small rows, and shorten no names"},
    {0},
};

static const struct command_example examples[] = {
    {"Where the newest run spent its time:", "pmtap report pmtap-out"},
    {"One region of one rank, in full:", "pmtap report --root solve --rank 0 --all pmtap-out"},
    {"A page with pictures, to mail:", "pmtap report --format html -o run.html pmtap-out"},
    {"Every run, for a spreadsheet:", "pmtap report --run all --format csv -o runs.csv pmtap-out"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "show time and counters by call path",
    .synopses = WORDS("[OPTION]... PATH..."),
    .description = "Shows time and counters by call path, who waits for whom, and the work and "
                   "energy of devices, from the recordings at or below each PATH.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_PATHS,
    .if_no_operand = NAME_A_RECORDING,
    .shows_progress = true,
    .run = report,
};
