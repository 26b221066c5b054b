/* pmtap replay: its options, and the way from paths to a prediction. */
#include "cli/commands.h"
#include "cli/options.h"
#include "reader/memory.h"
#include "replay/prediction.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum format { TEXT, JSON };

static const char *const format_names[] = {[TEXT] = "text", [JSON] = "json", NULL};
static void (*const writers[])(FILE *, const struct prediction *) = {
    [TEXT] = prediction_text, [JSON] = prediction_json};

/* Returns what follows the factor, or null if there is none. */
static const char *parse_factor(const char *text, double *factor)
{
    char *end;
    *factor = strtod(text, &end);
    bool is_plain = isdigit((unsigned char)*text) || *text == '.';
    return is_plain && end != text && isfinite(*factor) ? end : NULL;
}

static bool is_factor(const char *value)
{
    double factor;
    const char *rest = parse_factor(value, &factor);
    return rest && !*rest;
}

/* The last "=" counts, because a name may hold others. */
static bool is_scale(const char *value)
{
    double factor;
    const char *equals = strrchr(value, '=');
    const char *rest = equals && equals != value ? parse_factor(equals + 1, &factor) : NULL;
    return rest && (!*rest || (*rest == '@' && rank_list_is_valid(rest + 1)));
}

static bool is_one_run(const char *value)
{
    return strcmp(value, "all") != 0;
}

static struct change scale_of(char *value)
{
    struct change change = {.kind = CHANGE_SCALE, .region = value};
    char *equals = strrchr(value, '=');
    const char *rest = parse_factor(equals + 1, &change.factor);
    *equals = '\0';
    change.ranks = rest && *rest ? rest + 1 : NULL;
    return change;
}

/* The caller frees them. */
static struct change *changes_of(const struct arguments *arguments, size_t *count)
{
    struct change *changes = allocate(arguments->option_count, sizeof *changes);
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *given = &arguments->options[i];
        if (option_is(given, "scale"))
            changes[(*count)++] = scale_of(given->value);
        else if (option_is(given, "balance"))
            changes[(*count)++] = (struct change){.kind = CHANGE_BALANCE, .region = given->value};
        else if (option_is(given, "network"))
            changes[(*count)++] =
                (struct change){.kind = CHANGE_NETWORK, .factor = strtod(given->value, NULL)};
    }
    return changes;
}

static int replay_run(const struct arguments *arguments, struct catalog *catalog)
{
    /* Before the long part, so that a bad path fails at once. */
    struct output output;
    if (output_open(&output, option_value(arguments, "output")) != STATUS_OK)
        return STATUS_FAILED;
    struct prediction prediction = {.run = catalog->runs, .warnings = &catalog->warnings};
    struct change *changes = changes_of(arguments, &prediction.change_count);
    prediction.changes = changes;
    int status;
    if (predict(&prediction)) {
        writers[option_choice(arguments, "format")](output.file, &prediction);
        status = output_close(&output);
    } else {
        output_discard(&output);
        cli_warn(&catalog->warnings);
        status = cli_fail("%s", prediction.error);
    }
    prediction_free(&prediction);
    free(changes);
    return status;
}

static int replay(const struct arguments *arguments)
{
    struct selection selection = {.run = option_value(arguments, "run"), .refuses_all = true};
    struct catalog catalog;
    bool has_run =
        catalog_open_recovered(&catalog, arguments->operands, arguments->operand_count) &&
        catalog_select(&catalog, &selection);
    int status = has_run ? replay_run(arguments, &catalog) : cli_fail("%s", catalog.error);
    catalog_free(&catalog);
    return status;
}

static const struct command_option options[] = {
    {.name = "scale",
     .value = "REGION=F[@LIST]",
     .accepts = is_scale,
     .expected =
         "a region, a factor of 0 or more and perhaps ranks, such as solve=0.5 or solve=0.5@0,4-7",
     .help =
         "the compute in REGION, such as solve or main/solve, takes F times as long; for a call, "
         "such as MPI_File_write, its own cost; with @, only on those ranks, such as 0 or 0,4-7"},
    {.name = "balance",
     .value = "REGION",
     .help = "in each step, the ranks share the compute in REGION equally"},
    {.name = "network",
     .value = "F",
     .accepts = is_factor,
     .expected = "a factor of 0 or more, such as 0.5",
     .help = "messages and collectives take F times as long, waiting apart"},
    OPTION_FORMAT(format_names),
    OPTION_OUTPUT,
    {.name = "run",
     .value = "ID",
     .accepts = is_one_run,
     .expected = "the id of one run",
     .help = "this run, and not the newest"},
    {0},
};

static const struct command_example examples[] = {
    {"What the job's length depends on:", "pmtap replay pmtap-out"},
    {"What if solve were balanced, and the network twice as fast?",
     "pmtap replay --balance solve --network 0.5 pmtap-out"},
    {"What if solve took half as long on rank 1?", "pmtap replay --scale solve=0.5@1 pmtap-out"},
    {0},
};

const struct command replay_command = {
    .name = "replay",
    .summary = "show a job's critical path, and what a change would gain",
    .synopses = WORDS("[OPTION]... PATH..."),
    .description = "Shows the critical path of a run that was recorded with `pmtap run --hook "
                   "mpi`, and predicts how long it would take after a change. Changes combine.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_PATHS,
    .if_no_operand = NAME_A_RECORDING,
    .shows_progress = true,
    .run = replay,
};
