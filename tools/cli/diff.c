/* pmtap diff: its options, and the way from two paths to a verdict. */
#include "html/diff.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "diff/forms.h"
#include "diff/words.h"
#include "reader/nearest.h"

#include <stdlib.h>

enum { STATUS_REGRESSED = 3, LISTED_METRICS = 30 };
enum format { TEXT, JSON, HTML };

static const char *const format_names[] = {[TEXT] = "text", [JSON] = "json", [HTML] = "html", NULL};
static void (*const writers[])(FILE *, const struct diff *) = {
    [TEXT] = diff_text, [JSON] = diff_json, [HTML] = diff_html};
static const char *const direction_names[] = {
    [BETTER_LOWER] = "lower", [BETTER_HIGHER] = "higher", NULL};
static const char *const run_options[SIDES] = {"run-a", "run-b"};

/* The sign is required, because 0.05 might mean 5%. */
static bool is_percentage(const char *value)
{
    char *end;
    size_t length = strspn(value, "0123456789.");
    return strtod(value, &end) < 1e9 && length && end == value + length && strcmp(end, "%") == 0;
}

static unsigned allowed_obstacles(const struct arguments *arguments)
{
    unsigned allowed = 0;
    for (size_t i = 0; i < arguments->option_count; i++) {
        if (!option_is(&arguments->options[i], "allow"))
            continue;
        for (struct text rest = text_of(arguments->options[i].value); rest.length;) {
            struct text word = text_split(&rest, ',');
            for (unsigned obstacle = 0; allowable_names[obstacle]; obstacle++)
                allowed |= (unsigned)text_is(word, allowable_names[obstacle]) << obstacle;
        }
    }
    return allowed;
}

static struct diff_options options_of(const struct arguments *arguments)
{
    const char *metric = option_value(arguments, "metric");
    const char *limit = option_value(arguments, "fail-above");
    return (struct diff_options){
        .metric = metric ? metric : "time",
        .root = option_value(arguments, "root"),
        .is_flat = option_is_given(arguments, "flat"),
        .shows_all = option_is_given(arguments, "all"),
        .better = option_is_given(arguments, "better")
                      ? (enum preference)option_choice(arguments, "better")
                      : BETTER_UNKNOWN,
        .min_ns = option_time(arguments, "min-time", 0),
        .has_gate = limit != NULL,
        .limit_percent = limit ? strtod(limit, NULL) : 0,
        .allowed = allowed_obstacles(arguments),
    };
}

static const char *run_of(const struct arguments *arguments, enum side side)
{
    const char *own = option_value(arguments, run_options[side]);
    return own ? own : option_value(arguments, "run");
}

static int check_arguments(const struct arguments *arguments)
{
    if (arguments->operand_count > SIDES)
        return cli_misuse("diff", "name two paths, not %zu; a directory stands for all in it",
                          arguments->operand_count);
    if (option_is_given(arguments, "allow") && !option_is_given(arguments, "fail-above"))
        return cli_misuse("diff", "--allow goes with --fail-above");
    for (enum side side = SIDE_A; side < SIDES && arguments->operand_count < SIDES; side++) {
        const char *run = run_of(arguments, side);
        if (option_is_given(arguments, "run") || (run && strcmp(run, "all") == 0))
            return cli_misuse("diff", "with one path, choose single runs by --run-a and --run-b");
    }
    return STATUS_OK;
}

/* Null if there is none. `later` is an id, or null for the newest run. */
static const struct run *run_before(const struct catalog *catalog, const char *later)
{
    size_t position = catalog->run_count - 1;
    for (size_t i = 0; later && i < catalog->run_count; i++)
        if (text_is_spelt(catalog->runs[i].id, later))
            position = i;
    return position ? &catalog->runs[position - 1] : NULL;
}

struct input {
    char *path;
    struct catalog catalog;
    size_t unread;
};

static int open_input(struct input *input, const struct arguments *arguments, enum side side)
{
    struct catalog *catalog = &input->catalog;
    bool is_alone = arguments->operand_count < SIDES;
    input->path = arguments->operands[is_alone ? 0 : side];
    if (!catalog_open_recovered(catalog, &input->path, 1))
        return cli_fail("%s: %s", side_name(side), catalog->error);
    input->unread = catalog->warnings.count;
    struct selection selection = {.run = run_of(arguments, side),
                                  .ranks = option_value(arguments, "rank")};
    if (!selection.run || strcmp(selection.run, "all") == 0)
        catalog_drop_launchers(catalog);
    const struct run *run = &catalog->runs[catalog->run_count - 1];
    if (!selection.run && is_alone && side == SIDE_A)
        run = run_before(catalog, run_of(arguments, SIDE_B));
    if (!run)
        return cli_fail("%s has no earlier run to compare with; name a second path", input->path);
    if (!selection.run && !is_alone && catalog->run_count > 1)
        lines_add(&catalog->warnings,
                  "only the newest of %zu runs is compared; use --run all, or --%s ID",
                  catalog->run_count, run_options[side]);
    struct text id = text_copy(run->id); /* the selection moves the runs */
    if (!selection.run)
        selection.run = id.bytes;
    bool has_runs = catalog_select(catalog, &selection);
    text_free(id);
    return has_runs ? STATUS_OK : cli_fail("%s: %s", side_name(side), catalog->error);
}

static int refuse_metric(const struct quantity *quantity)
{
    struct nearest nearest = nearest_to(quantity->word);
    char *list = NULL;
    for (size_t i = 0; i < quantity->offered.count; i++) {
        nearest_offer(&nearest, quantity->offered.texts[i]);
        if (i <= LISTED_METRICS)
            string_append(&list, "%s%s", i ? ", " : "; they have ",
                          i < LISTED_METRICS ? mention(quantity->offered.texts[i]).text : "...");
    }
    int status = cli_fail("neither A nor B has a metric '%s'%s", quantity->word,
                          nearest_hint(&nearest, list));
    free(list);
    return status;
}

/* A log shows why, also when the comparison went to a file or a program. */
static void repeat_verdict(const struct diff *diff)
{
    struct lines lines = diff_gate_lines(diff);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(stderr, "%s%s\n", i ? "  " : "pmtap: ", lines.items[i]);
    lines_free(&lines);
}

static int conclude(const struct diff *diff, const struct arguments *arguments,
                    struct input *inputs)
{
    const struct quantity *quantity = &diff->quantity;
    if (!quantity->is_found)
        return refuse_metric(quantity);
    if (!diff->regions.count &&
        check_root(&inputs[SIDE_B].catalog, diff->options.root) != STATUS_OK)
        return STATUS_FAILED;
    if (diff->options.has_gate && quantity->better == BETTER_UNKNOWN)
        return cli_misuse("diff", "a gate on '%s' needs --better lower or --better higher",
                          quantity->word);
    enum format format = (enum format)option_choice(arguments, "format");
    struct output output;
    if (output_open(&output, option_value(arguments, "output")) != STATUS_OK)
        return STATUS_FAILED;
    bool is_in_sight = format == TEXT && output.file == stdout;
    writers[format](output.file, diff);
    if (output_close(&output) != STATUS_OK)
        return STATUS_FAILED;
    if (diff->verdict <= VERDICT_PASSED)
        return STATUS_OK;
    if (!is_in_sight)
        repeat_verdict(diff);
    return diff->verdict == VERDICT_REGRESSED ? STATUS_REGRESSED : STATUS_FAILED;
}

static int compare(const struct arguments *arguments, struct input *inputs)
{
    struct diff_options options = options_of(arguments);
    struct diff diff;
    diff_start(&diff, &options);
    for (enum side side = SIDE_A; side < SIDES; side++)
        diff_add_side(&diff, side, inputs[side].path, &inputs[side].catalog, inputs[side].unread);
    diff_settle(&diff);
    int status = conclude(&diff, arguments, inputs);
    diff_free(&diff);
    return status;
}

static int run_diff(const struct arguments *arguments)
{
    struct input inputs[SIDES] = {0};
    int status = check_arguments(arguments);
    for (enum side side = SIDE_A; side < SIDES && status == STATUS_OK; side++)
        status = open_input(&inputs[side], arguments, side);
    if (status == STATUS_OK)
        status = compare(arguments, inputs);
    for (enum side side = SIDE_A; side < SIDES; side++)
        catalog_free(&inputs[side].catalog);
    return status;
}

static const struct command_option options[] = {
    OPTION_FORMAT(format_names),
    OPTION_OUTPUT,
    {.name = "metric",
     .value = "NAME",
     .is_single = true,
     .help = "time (the default), max-time, self, calls, per-call, device, energy, or a counter, "
             "count, rate or formula as the report names it"},
    {.name = "better",
     .value = "WAY",
     .choices = direction_names,
     .help = "which values of the metric are the better ones"},
    {.name = "run",
     .value = "ID|all",
     .help = "on both sides, this run and not the newest; with all, the median and spread"},
    {.name = "run-a", .value = "ID|all", .help = "the same for A alone"},
    {.name = "run-b", .value = "ID|all", .help = "the same for B alone"},
    OPTION_RANK,
    OPTION_ROOT,
    {.name = "flat", .help = "by name over all paths, for regions that have moved"},
    {.name = "fail-above",
     .value = "PERCENT",
     .accepts = is_percentage,
     .expected = "a percentage with its sign, such as 5% or 0.5%",
     .help = "fail if a region or kernel is worse in B by more than this"},
    {.name = "min-time",
     TAKES_TIME,
     .help = "neither show nor judge what is shorter on both sides"},
    {.name = "allow",
     .value = "REASON",
     .choices = allowable_names,
     .is_list = true,
     .help = "let --fail-above reach a verdict in spite of these"},
    {.name = "all", .help = "fold no rows, and shorten no names"},
    {0},
};

static const struct command_example examples[] = {
    {"What the last change did:", "pmtap diff pmtap-out"},
    {"A counter in two builds, as a page:",
     "pmtap diff --metric cycles --format html -o diff.html runs/a runs/b"},
    {"A gate for CI, over repeated runs:",
     "pmtap diff --run all --fail-above 5% --min-time 10ms runs/a runs/b"},
    {0},
};

static const struct command_status statuses[] = {
    {STATUS_FAILED, "failure, or --fail-above could not reach a verdict"},
    {STATUS_REGRESSED, "--fail-above found a regression"},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "compare two runs by call path, or gate on a regression",
    .synopses = WORDS("[OPTION]... A B", "[OPTION]... PATH"),
    .description = "Sets the regions and kernels of B against those of the baseline A, each a "
                   "recording or a directory. With one PATH, B is its newest run and A the one "
                   "before. Runs that are not comparable are said to be, and pass no gate.",
    .options = options,
    .examples = examples,
    .statuses = statuses,
    .operands = OPERANDS_PATHS,
    .if_no_operand = "name the baseline and what to compare with it",
    .shows_progress = true,
    .run = run_diff,
};
