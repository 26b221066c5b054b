/* pmtap replay: its options, and the way from paths to a prediction. */
#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/recover.h"
#include "reader/memory.h"
#include "replay/prediction.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: pmtap replay [OPTION]... PATH...\n"
    "Shows the critical path of a run that was recorded with `pmtap run --hook mpi`, and\n"
    "predicts how long it would take after a change.\n\n"
    "  --scale REGION=F       the compute in REGION, such as solve or main/solve, takes F\n"
    "                         times as long; for a call, such as MPI_File_write, its own cost\n"
    "  --scale REGION=F@RANK  only on that rank, or on a list such as 0,4-7\n"
    "  --balance REGION       in each step, the ranks share the compute in REGION equally\n"
    "  --network F            messages and collectives take F times as long, waiting apart\n"
    "  --format FORMAT        text (the default) or json\n"
    "  -o, --output FILE      write to FILE, and not to standard output\n"
    "  --run ID               this run, and not the newest\n\n"
    "Changes combine. What if `force` were balanced, and the network twice as fast?\n"
    "  pmtap replay --balance force --network 0.5 runs/md\n";

struct request {
    void (*write)(FILE *out, const struct prediction *prediction);
    const char *output;
    struct selection selection;
    struct change *changes;
    size_t change_count;
    bool wants_help;
};

enum { FORMAT = 256, RUN, SCALE, BALANCE, NETWORK };

/* Returns what follows the factor, or null if there is none. */
static const char *parse_factor(const char *text, double *factor)
{
    char *end;
    *factor = strtod(text, &end);
    bool is_plain = isdigit((unsigned char)*text) || *text == '.';
    return is_plain && end != text && isfinite(*factor) ? end : NULL;
}

/* The last "=" counts, because a name may hold others. */
static int take_scale(struct change *change, char *value)
{
    char *equals = strrchr(value, '=');
    const char *rest = equals && equals != value ? parse_factor(equals + 1, &change->factor) : NULL;
    if (!rest || (*rest && *rest != '@'))
        return cli_misuse("replay",
                          "--scale takes a region and a factor of 0 or more, such as solve=0.5 or "
                          "solve=0.5@3, not '%s'",
                          value);
    if (*rest && !rank_list_is_valid(rest + 1))
        return cli_misuse("replay", "--scale takes ranks such as 0 or 0,4-7 after its @, not '%s'",
                          rest + 1);
    *equals = '\0';
    change->region = value;
    change->ranks = *rest ? rest + 1 : NULL;
    return STATUS_OK;
}

static int take_network(struct change *change, const char *value)
{
    const char *rest = parse_factor(value, &change->factor);
    if (!rest || *rest)
        return cli_misuse("replay", "--network takes a factor of 0 or more, such as 0.5, not '%s'",
                          value);
    return STATUS_OK;
}

static struct change *add_change(struct request *request, enum change_kind kind)
{
    struct change *change = APPEND(request->changes, request->change_count);
    change->kind = kind;
    return change;
}

static int take_option(struct request *request, int option, char *value)
{
    switch (option) {
    case SCALE:
        return take_scale(add_change(request, CHANGE_SCALE), value);
    case NETWORK:
        return take_network(add_change(request, CHANGE_NETWORK), value);
    case BALANCE:
        if (!*value)
            return cli_misuse("replay", "--balance takes the name of a region");
        add_change(request, CHANGE_BALANCE)->region = value;
        break;
    case FORMAT:
        if (strcmp(value, "text") != 0 && strcmp(value, "json") != 0)
            return cli_misuse("replay", "--format takes text or json, not '%s'", value);
        request->write = strcmp(value, "json") == 0 ? prediction_json : prediction_text;
        break;
    case RUN:
        if (strcmp(value, "all") == 0)
            return cli_misuse("replay", "--run takes the id of one run");
        request->selection.run = value;
        break;
    case 'o':
        request->output = value;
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
        {"scale", required_argument, NULL, SCALE},
        {"balance", required_argument, NULL, BALANCE},
        {"network", required_argument, NULL, NETWORK},
        {"format", required_argument, NULL, FORMAT},
        {"output", required_argument, NULL, 'o'},
        {"run", required_argument, NULL, RUN},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int option; (option = cli_next_option(argc, argv, ":o:h", options)) != -1;)
        if (take_option(request, option, optarg) != STATUS_OK)
            return STATUS_MISUSE;
    if (optind == argc && !request->wants_help)
        return cli_misuse("replay", "name the directory that holds a run's recordings");
    return STATUS_OK;
}

static int write_prediction(const struct request *request, const struct prediction *prediction)
{
    struct output output;
    if (output_open(&output, request->output) != STATUS_OK)
        return STATUS_FAILED;
    request->write(output.file, prediction);
    return output_close(&output);
}

static int replay_run(const struct request *request, struct catalog *catalog)
{
    struct prediction prediction = {.run = catalog->runs,
                                    .changes = request->changes,
                                    .change_count = request->change_count,
                                    .warnings = &catalog->warnings};
    int status = STATUS_FAILED;
    if (predict(&prediction)) {
        status = write_prediction(request, &prediction);
    } else {
        cli_warn(&catalog->warnings);
        cli_fail("%s", prediction.error);
    }
    prediction_free(&prediction);
    return status;
}

static int replay_paths(const struct request *request, char *const *paths, size_t count)
{
    struct catalog catalog;
    bool has_run = catalog_open_recovered(&catalog, paths, count) &&
                   catalog_select(&catalog, &request->selection);
    int status = has_run ? replay_run(request, &catalog) : cli_fail("%s", catalog.error);
    catalog_free(&catalog);
    return status;
}

int command_replay(int argc, char **argv)
{
    struct request request = {.write = prediction_text, .selection.refuses_all = true};
    int status = parse(&request, argc, argv);
    if (status == STATUS_OK && request.wants_help)
        fputs(usage, stdout);
    else if (status == STATUS_OK)
        status = replay_paths(&request, argv + optind, (size_t)(argc - optind));
    free(request.changes);
    return status;
}
