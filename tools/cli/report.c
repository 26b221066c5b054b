/* pmtap report: its options, and the way from paths to output. */
#include "report/report.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/recover.h"
#include "reader/memory.h"

#include <string.h>

static const char usage[] =
    "Usage: pmtap report [OPTION]... PATH...\n"
    "Shows time and counters by call path, who waits for whom, and the work and energy of\n"
    "devices, from the recordings at or below each PATH.\n\n"
    "  --format FORMAT    text (the default), json or csv\n"
    "  -o, --output FILE  write to FILE, and not to standard output\n"
    "  --run ID|all       this run, or each run, and not only the newest\n"
    "  --rank LIST        only these ranks, such as 0 or 0,4-7\n"
    "  --root REGION      only this region and what it calls, such as solve or main/solve\n"
    "  --flat             by name over all paths, with recursion counted once\n"
    "  --by thread        each thread on its own\n"
    "  --stacks           the regions that are open, with like ranks grouped\n"
    "  --no-timeline      read only totals: no waiting, hot functions, joules by region or\n"
    "                     split of steps\n"
    "  --table TABLE      for CSV: regions (the default), kernels, devices, steps, nodes,\n"
    "                     calls, waits, blame, clocks, functions, files, sizes, io-regions\n"
    "                     or io-steps\n"
    "  --all              fold no small rows, and shorten no names\n";

static const struct format {
    const char *name;
    void (*write)(FILE *out, struct catalog *catalog, const struct report_options *options);
} formats[] = {{"text", report_text}, {"json", report_json}, {"csv", report_csv}};

struct request {
    const struct format *format;
    const char *output;
    struct selection selection;
    struct report_options options;
    bool wants_help;
};

enum { FORMAT = 256, RUN, RANK, ROOT, FLAT, BY, STACKS, NO_TIMELINE, TABLE, ALL };

static int choose_format(struct request *request, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (strcmp(name, formats[i].name) == 0) {
            request->format = &formats[i];
            return STATUS_OK;
        }
    }
    return cli_misuse("report", "--format takes text, json or csv, not '%s'", name);
}

static int choose_table(struct request *request, const char *name)
{
    static const char *const tables[] = {"regions", "kernels", "devices",    "steps",   "nodes",
                                         "calls",   "waits",   "blame",      "clocks",  "functions",
                                         "files",   "sizes",   "io-regions", "io-steps"};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (strcmp(name, tables[i]) == 0) {
            request->options.table = (enum report_table)i;
            return STATUS_OK;
        }
    }
    return cli_misuse("report",
                      "--table takes regions, kernels, devices, steps, nodes, calls, waits, blame, "
                      "clocks, functions, files, sizes, io-regions or io-steps, not '%s'",
                      name);
}

static int take_option(struct request *request, int option, const char *value)
{
    switch (option) {
    case FORMAT:
        return choose_format(request, value);
    case 'o':
        request->output = value;
        break;
    case RUN:
        request->selection.run = request->options.run = value;
        break;
    case RANK:
        if (!rank_list_is_valid(value))
            return cli_misuse("report", "--rank takes ranks such as 0 or 0,4-7, not '%s'", value);
        request->selection.ranks = value;
        break;
    case ROOT:
        request->options.root = value;
        break;
    case FLAT:
        request->options.is_flat = true;
        break;
    case BY:
        if (strcmp(value, "thread") != 0)
            return cli_misuse("report", "--by takes only 'thread', not '%s'", value);
        request->options.by_thread = true;
        break;
    case STACKS:
        request->options.shows_stacks = true;
        break;
    case NO_TIMELINE:
        request->options.skips_timeline = true;
        break;
    case TABLE:
        return choose_table(request, value);
    case ALL:
        request->options.shows_all = true;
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
        {"format", required_argument, NULL, FORMAT},
        {"output", required_argument, NULL, 'o'},
        {"run", required_argument, NULL, RUN},
        {"rank", required_argument, NULL, RANK},
        {"root", required_argument, NULL, ROOT},
        {"flat", no_argument, NULL, FLAT},
        {"by", required_argument, NULL, BY},
        {"stacks", no_argument, NULL, STACKS},
        {"no-timeline", no_argument, NULL, NO_TIMELINE},
        {"table", required_argument, NULL, TABLE},
        {"all", no_argument, NULL, ALL},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, ":o:h", options)) != -1;)
        if (take_option(request, option, optarg) != STATUS_OK)
            return STATUS_MISUSE;
    struct report_options *chosen = &request->options;
    chosen->paths = argv + optind;
    chosen->path_count = (size_t)(argc - optind);
    if (!chosen->path_count && !request->wants_help)
        return cli_misuse("report", "name a recording, or a directory that holds some");
    if (chosen->shows_stacks && (chosen->is_flat || chosen->root || chosen->by_thread))
        return cli_misuse("report", "--stacks does not go with --flat, --root or --by");
    if (chosen->table != TABLE_REGIONS &&
        (request->format->write != report_csv || chosen->shows_stacks || chosen->by_thread))
        return cli_misuse("report",
                          "--table goes with --format csv, and not with --stacks or --by");
    return STATUS_OK;
}

static int write_report(struct request *request, struct catalog *catalog)
{
    const char *root = request->options.root;
    if (root && !catalog_has_root(catalog, root))
        return cli_fail("there is no region '%s'; --flat --all lists their names", root);
    struct output output;
    if (output_open(&output, request->output) != STATUS_OK)
        return STATUS_FAILED;
    request->format->write(output.file, catalog, &request->options);
    if (request->format->write == report_csv)
        cli_warn(&catalog->warnings);
    return output_close(&output);
}

int command_report(int argc, char **argv)
{
    struct request request = {.format = formats};
    if (parse(&request, argc, argv) != STATUS_OK)
        return STATUS_MISUSE;
    if (request.wants_help) {
        fputs(usage, stdout);
        return STATUS_OK;
    }
    struct catalog catalog;
    bool has_runs =
        catalog_open_recovered(&catalog, request.options.paths, request.options.path_count) &&
        catalog_select(&catalog, &request.selection);
    int status = has_runs ? write_report(&request, &catalog) : cli_fail("%s", catalog.error);
    catalog_free(&catalog);
    return status;
}
