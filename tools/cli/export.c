/* pmtap export: its options, and the way from paths to a trace. */
#include "analysis/survey.h"
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/recover.h"
#include "export/folded.h"
#include "export/perfetto.h"
#include "value.h"

#include <pmtap_plugin.h>
#include <stdlib.h>
#include <unistd.h>

static const char usage[] =
    "Usage: pmtap export [OPTION]... -o FILE PATH...\n"
    "Writes the timeline of the recordings at or below each PATH, for the Perfetto viewer;\n"
    "or their sampled stacks, or else their regions, for a flame graph.\n\n"
    "  --format FORMAT    perfetto (the default) or folded\n"
    "  -o, --output FILE  such as run.pftrace, or - for standard output, the default for folded\n"
    "  --run ID|all       this run, or every run, and not only the newest\n"
    "  --ranks LIST       only these ranks, such as 0 or 0,4-7\n"
    "  --steps RANGE      only these steps, such as 5, 5-9 or 5-\n"
    "  --from TIME        only from this time since the first process started, such as 1.5s\n"
    "  --to TIME          only up to this time\n"
    "  --root REGION      folded: only this region and what it calls\n"
    "  --max-slices N     perfetto: leave out the shortest slices past N; 0 keeps all\n"
    "                     (default: about 5000000, which the viewer can open)\n";

struct export_request {
    const char *output, *run, *ranks, *root;
    struct perfetto_options options;
    bool is_folded, wants_help;
};

enum { FORMAT = 256, RUN, RANKS, STEPS, FROM, TO, ROOT, MAX_SLICES };

static bool parse_steps(const char *range, struct perfetto_options *options)
{
    char *first = string_format("%s", range), *dash = strchr(first, '-');
    if (dash)
        *dash = '\0';
    const char *last = dash ? dash + 1 : first;
    options->selects_steps = true;
    options->last_step = UINT64_MAX;
    bool is_valid = pmtap_parse_value(PMTAP_OPTION_COUNT, first, &options->first_step) &&
                    (!*last || pmtap_parse_value(PMTAP_OPTION_COUNT, last, &options->last_step));
    free(first);
    return is_valid && options->first_step <= options->last_step;
}

/* Returns null, or what the option takes. */
static const char *take_value(struct export_request *request, int option, const char *value)
{
    struct perfetto_options *options = &request->options;
    switch (option) {
    case FORMAT:
        request->is_folded = strcmp(value, "folded") == 0;
        return request->is_folded || strcmp(value, "perfetto") == 0
                   ? NULL
                   : "--format takes perfetto or folded";
    case RANKS:
        request->ranks = value;
        return rank_list_is_valid(value) ? NULL : "--ranks takes ranks such as 0 or 0,4-7";
    case STEPS:
        return parse_steps(value, options) ? NULL : "--steps takes steps such as 5, 5-9 or 5-";
    case FROM:
        return pmtap_parse_value(PMTAP_OPTION_DURATION, value, &options->window.begin)
                   ? NULL
                   : "--from takes a time with its unit, such as 250ms or 1.5s";
    case TO:
        return pmtap_parse_value(PMTAP_OPTION_DURATION, value, &options->window.end)
                   ? NULL
                   : "--to takes a time with its unit, such as 250ms or 1.5s";
    case MAX_SLICES:
        options->has_max_slices = true;
        return pmtap_parse_value(PMTAP_OPTION_COUNT, value, &options->max_slices)
                   ? NULL
                   : "--max-slices takes a whole number";
    case ROOT:
        request->root = value;
        return NULL;
    case RUN:
        request->run = value;
        return NULL;
    default:
        request->output = value;
        return *value ? NULL : "-o takes a file name";
    }
}

static int parse_request(struct export_request *request, int argc, char **argv)
{
    static const struct option known[] = {
        {"help", no_argument, NULL, 'h'},
        {"format", required_argument, NULL, FORMAT},
        {"output", required_argument, NULL, 'o'},
        {"ranks", required_argument, NULL, RANKS},
        {"steps", required_argument, NULL, STEPS},
        {"from", required_argument, NULL, FROM},
        {"to", required_argument, NULL, TO},
        {"run", required_argument, NULL, RUN},
        {"root", required_argument, NULL, ROOT},
        {"max-slices", required_argument, NULL, MAX_SLICES},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, ":o:h", known)) != -1;) {
        if (option == '?')
            return STATUS_MISUSE;
        request->wants_help |= option == 'h';
        const char *expected = option == 'h' ? NULL : take_value(request, option, optarg);
        if (expected)
            return cli_misuse("export", "%s, not '%s'", expected, optarg);
    }
    if (request->wants_help)
        return STATUS_OK;
    if (optind == argc)
        return cli_misuse("export", "name a recording, or a directory that holds some");
    if (request->is_folded ? request->options.has_max_slices : request->root != NULL)
        return cli_misuse("export", "%s",
                          request->is_folded ? "--max-slices goes with --format perfetto"
                                             : "--root goes with --format folded");
    if (!request->output && !request->is_folded)
        return cli_misuse("export", "name the trace with -o, such as -o run.pftrace");
    if (!request->is_folded && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO))
        return cli_misuse("export", "a trace is binary, and will not be written to a terminal");
    if (request->options.window.begin >= request->options.window.end)
        return cli_misuse("export", "--to must be later than --from");
    return STATUS_OK;
}

/* What a report would say of the same runs: missing ranks, losses and damaged files. */
static void add_run_warnings(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->run_count; i++) {
        struct survey survey;
        survey_start(&survey, &catalog->runs[i], NULL, 0);
        survey_finish(&survey);
        for (size_t line = 0; line < survey.warnings.count; line++)
            lines_add(&catalog->warnings, "%s", survey.warnings.items[line]);
        survey_free(&survey);
    }
}

static int write_trace(const struct export_request *request, struct catalog *catalog,
                       const struct placement *places, struct traffic *traffic)
{
    /* Before the long part, so that a bad path fails at once. */
    struct output output;
    if (output_open(&output, request->output) != STATUS_OK)
        return STATUS_FAILED;
    add_run_warnings(catalog);
    struct trace_plan plan;
    bool is_planned = perfetto_plan(&plan, catalog, places, traffic, &request->options);
    int error = is_planned ? perfetto_write(&plan, output.file) : 0, status;
    cli_warn(&catalog->warnings);
    if (is_planned && !error) {
        status = output_close(&output);
    } else {
        status = error ? cli_fail("cannot write %s: %s", output.path, strerror(error))
                       : cli_fail("%s", plan.error);
        output_discard(&output);
    }
    perfetto_free(&plan);
    return status;
}

static int write_folded(const struct export_request *request, struct catalog *catalog,
                        const struct placement *places)
{
    if (request->root && !catalog_has_root(catalog, request->root))
        return cli_fail("there is no region '%s'; pmtap report --flat --all lists their names",
                        request->root);
    struct output output;
    if (output_open(&output, request->output) != STATUS_OK)
        return STATUS_FAILED;
    const char *error =
        folded_write(output.file, catalog, places, &request->options, request->root);
    cli_warn(&catalog->warnings);
    if (!error)
        return output_close(&output);
    output_discard(&output);
    return cli_fail("%s", error);
}

int command_export(int argc, char **argv)
{
    struct export_request request = {.options.window.end = UINT64_MAX};
    int status = parse_request(&request, argc, argv);
    if (status == STATUS_OK && request.wants_help)
        fputs(usage, stdout);
    if (status != STATUS_OK || request.wants_help)
        return status;

    /* Processes are placed before ranks are chosen, so that --ranks does not shift the times. */
    struct catalog catalog;
    struct placement *places = NULL;
    struct traffic traffic = {0};
    if (catalog_open_recovered(&catalog, argv + optind, (size_t)(argc - optind)) &&
        catalog_select(&catalog, &(struct selection){.run = request.run})) {
        places = place_processes(&catalog);
        if (!request.is_folded)
            traffic_open(&traffic, &catalog, places);
    }
    if (places &&
        catalog_select(&catalog, &(struct selection){.run = "all", .ranks = request.ranks}))
        status = request.is_folded ? write_folded(&request, &catalog, places)
                                   : write_trace(&request, &catalog, places, &traffic);
    else
        status = cli_fail("%s", catalog.error);
    traffic_free(&traffic);
    free(places);
    catalog_free(&catalog);
    return status;
}
