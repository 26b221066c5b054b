/* pmtap export: its options, and the way from paths to a trace. */
#include "analysis/survey.h"
#include "cli/commands.h"
#include "cli/export_directory.h"
#include "cli/options.h"
#include "export/chrome.h"
#include "export/folded.h"
#include "export/otf2.h"
#include "export/perfetto.h"
#include "value.h"

#include <pmtap_plugin.h>
#include <stdlib.h>
#include <unistd.h>

enum format { PERFETTO, CHROME, OTF2, FOLDED };

static const char *const format_names[] = {
    [PERFETTO] = "perfetto", [CHROME] = "chrome", [OTF2] = "otf2", [FOLDED] = "folded", NULL};

struct export_request {
    enum format format;
    const char *output, *run, *ranks, *root;
    struct trace_options options;
};

static bool parse_steps(const char *range, struct trace_options *options)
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

static bool is_step_range(const char *range)
{
    return parse_steps(range, &(struct trace_options){0});
}

static struct export_request request_of(const struct arguments *arguments)
{
    static const uint64_t default_slices[FOLDED + 1] = {
        [PERFETTO] = PERFETTO_SLICES, [CHROME] = CHROME_SLICES};
    enum format format = (enum format)option_choice(arguments, "format");
    struct export_request request = {
        .format = format,
        .output = option_value(arguments, "output"),
        .run = option_value(arguments, "run"),
        .ranks = option_value(arguments, "rank"),
        .root = option_value(arguments, "root"),
        .options.window = {option_time(arguments, "from", 0),
                           option_time(arguments, "to", UINT64_MAX)},
        .options.weighs_baggage = !option_is_given(arguments, "max-slices"),
        .options.max_slices = option_count(arguments, "max-slices", default_slices[format]),
        .options.draws_messages = format != OTF2,
    };
    if (option_is_given(arguments, "steps"))
        parse_steps(option_value(arguments, "steps"), &request.options);
    return request;
}

/* Null if the options go together. */
static const char *misuse_in(const struct export_request *request)
{
    enum format format = request->format;
    if (!request->options.weighs_baggage && format != PERFETTO && format != CHROME)
        return "--max-slices goes with --format perfetto or chrome";
    if (request->root && format != FOLDED)
        return "--root goes with --format folded";
    if (format == PERFETTO && !request->output)
        return "name the trace with -o, such as -o run.pftrace";
    if (format == CHROME && !request->output)
        return "name the trace with -o, such as -o run.json";
    if (format == OTF2 && (!request->output || strcmp(request->output, "-") == 0))
        return "name the archive's directory with -o, such as -o run-otf2";
    if (format == PERFETTO && strcmp(request->output, "-") == 0 && isatty(STDOUT_FILENO))
        return "a trace is binary, and will not be written to a terminal";
    if (request->options.window.begin >= request->options.window.end)
        return "--to must be later than --from";
    return NULL;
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
    bool is_planned = trace_plan_make(&plan, catalog, places, traffic, &request->options);
    int error = is_planned ? (request->format == CHROME ? chrome_write
                                                        : perfetto_write)(&plan, output.file)
                           : 0,
        status;
    cli_warn(&catalog->warnings);
    if (is_planned && !error) {
        status = output_close(&output);
    } else {
        status = error ? cli_fail("cannot write %s: %s", output.path, strerror(error))
                       : cli_fail("%s", plan.error);
        output_discard(&output);
    }
    trace_plan_free(&plan);
    return status;
}

static int write_archive(const struct export_request *request, struct catalog *catalog,
                         const struct placement *places, struct traffic *traffic)
{
    const char *directory = archive_begin(request->output);
    if (!directory)
        return STATUS_FAILED;
    add_run_warnings(catalog);
    struct trace_plan plan;
    bool is_planned = trace_plan_make(&plan, catalog, places, traffic, &request->options);
    if (is_planned)
        otf2_write(&plan, directory, archive_give_up);
    cli_warn(&catalog->warnings);
    int status = is_planned ? archive_publish() : cli_fail("%s", plan.error);
    archive_end();
    trace_plan_free(&plan);
    return status;
}

static int write_folded(const struct export_request *request, struct catalog *catalog,
                        const struct placement *places)
{
    struct output output;
    if (check_root(catalog, request->root) != STATUS_OK ||
        output_open(&output, request->output) != STATUS_OK)
        return STATUS_FAILED;
    const char *error =
        folded_write(output.file, catalog, places, &request->options, request->root);
    cli_warn(&catalog->warnings);
    if (!error)
        return output_close(&output);
    output_discard(&output);
    return cli_fail("%s", error);
}

static int export(const struct arguments *arguments)
{
    struct export_request request = request_of(arguments);
    const char *misuse = misuse_in(&request);
    if (misuse)
        return cli_misuse("export", "%s", misuse);
    const char *lack = request.format == OTF2 ? otf2_load() : NULL;
    if (lack)
        return cli_fail("%s", lack);

    /* Processes are placed before ranks are chosen, so that --rank does not shift the times. */
    struct catalog catalog;
    struct placement *places = NULL;
    struct traffic traffic = {0};
    if (catalog_open_recovered(&catalog, arguments->operands, arguments->operand_count) &&
        catalog_select(&catalog, &(struct selection){.run = request.run})) {
        places = place_processes(&catalog);
        if (request.format != FOLDED)
            traffic_open(&traffic, &catalog, places);
    }
    int status;
    if (places &&
        catalog_select(&catalog, &(struct selection){.run = "all", .ranks = request.ranks}))
        status = request.format == FOLDED ? write_folded(&request, &catalog, places)
                 : request.format == OTF2 ? write_archive(&request, &catalog, places, &traffic)
                                          : write_trace(&request, &catalog, places, &traffic);
    else
        status = cli_fail("%s", catalog.error);
    traffic_free(&traffic);
    free(places);
    catalog_free(&catalog);
    return status;
}

static const struct command_option options[] = {
    OPTION_FORMAT(format_names),
    {.name = "output",
     .letter = 'o',
     .value = "PATH",
     .help = "such as run.pftrace; a directory for otf2; - for standard output, the default for "
             "folded"},
    OPTION_RUN,
    OPTION_RANK,
    {.name = "steps",
     .value = "RANGE",
     .accepts = is_step_range,
     .expected = "steps such as 5, 5-9 or 5-",
     .help = "only these steps, such as 5, 5-9 or 5-"},
    {.name = "from",
     TAKES_TIME,
     .help = "only from this time since the first process started, such as 1.5s"},
    {.name = "to", TAKES_TIME, .help = "only up to this time"},
    {.name = "root", .value = "REGION", .help = "folded: only this region and what it calls"},
    {.name = "max-slices",
     TAKES_COUNT,
     .help = "leave out the shortest slices past N; 0 keeps all (default: what a viewer can open)"},
    {0},
};

static const struct command_example examples[] = {
    {"The newest run, for ui.perfetto.dev:", "pmtap export -o run.pftrace pmtap-out"},
    {"Ten steps of it, as JSON:",
     "pmtap export --format chrome --steps 10-19 -o run.json pmtap-out"},
    {"An archive for Vampir or Scalasca:", "pmtap export --format otf2 -o run-otf2 pmtap-out"},
    {"The stacks of a flame graph:", "pmtap export --format folded -o run.folded pmtap-out"},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write the timeline for a viewer, or stacks for a flame graph",
    .synopses = WORDS("[OPTION]... -o OUT PATH..."),
    .description =
        "Writes the timeline of the recordings at or below each PATH, for Perfetto, as Chrome's "
        "JSON or as OTF2; or their sampled stacks, or else their regions, for a flame graph.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_PATHS,
    .if_no_operand = NAME_A_RECORDING,
    .shows_progress = true,
    .run = export,
};
