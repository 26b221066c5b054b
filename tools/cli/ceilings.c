/* pmtap ceilings: its options, and where the measurement goes. */
#include "ceilings/measurement.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define DEFAULT_TIME_NS UINT64_C(6000000000)

enum format { TEXT, JSON };

static const char *const format_names[] = {[TEXT] = "text", [JSON] = "json", NULL};
static void (*const writers[])(FILE *, const struct measurement *) = {
    [TEXT] = measurement_text, [JSON] = measurement_json};

static bool is_list_of_counts(const char *value)
{
    struct cpu_mask counts;
    return cpu_mask_parse(&counts, value, strlen(value)) && !cpu_mask_has(&counts, 0);
}

/* In a directory each host has its own file, so that all of a job's may measure at once. */
static char *file_at(const char *path)
{
    const bool has_slash = path[strlen(path) - 1] == '/';
    struct stat status;
    if (has_slash)
        mkdir(path, 0777); /* If this fails, so does opening the file, which is reported. */
    else if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return string_format("%s", path);
    struct utsname system = {0};
    uname(&system);
    for (char *slash; (slash = strchr(system.nodename, '/'));)
        *slash = '_';
    return string_format("%s%s%s.ceilings", path, has_slash ? "" : "/", system.nodename);
}

/* The file is opened first, so that a bad path costs no wait. */
static int measure(const struct measurement_options *options, enum format format, const char *path)
{
    struct output output = {0};
    if (path && output_open(&output, path) != STATUS_OK)
        return STATUS_FAILED;
    struct measurement measurement;
    char *error = measurement_take(&measurement, options);
    int status = STATUS_OK;
    if (error) {
        output_discard(&output);
        status = cli_fail("%s", error);
    } else {
        const bool takes_stdout = output.file == stdout;
        if (path) {
            measurement_file(output.file, &measurement);
            status = output_close(&output);
        }
        if (takes_stdout)
            cli_warn(&measurement.warnings);
        else
            writers[format](stdout, &measurement);
    }
    free(error);
    measurement_free(&measurement);
    return status;
}

static int ceilings(const struct arguments *arguments)
{
    const enum format format = (enum format)option_choice(arguments, "format");
    const char *cores = option_value(arguments, "cores"), *path = option_value(arguments, "output");
    if (format == JSON && path && strcmp(path, "-") == 0)
        return cli_misuse("ceilings", "--format json and -o - both need standard output");
    struct measurement_options options = {
        .vectors = option_value(arguments, "vectors"),
        .time_ns = option_time(arguments, "time", DEFAULT_TIME_NS),
    };
    if (cores)
        cpu_mask_parse(&options.core_counts, cores, strlen(cores));
    char *file = path ? file_at(path) : NULL;
    const int status = measure(&options, format, file);
    free(file);
    return status;
}

static const struct command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "also save them for pmtap report; in a directory, as HOST.ceilings"},
    OPTION_FORMAT(format_names),
    {.name = "cores",
     .value = "LIST",
     .accepts = is_list_of_counts,
     .expected = "numbers of cores, such as 16 or 1,8,64",
     .help = "measure these numbers of cores, and not one and all"},
    {.name = "vectors",
     .value = "SET",
     .choices = WORDS("avx512", "avx2", "sse2", "sve", "neon", "portable"),
     .help = "these instructions, and not the CPU's widest"},
    {.name = "time", TAKES_TIME, .help = "how long to measure in all, and not 6s"},
    {0},
};

static const struct command_example examples[] = {
    {"Beside a run's recordings, where its report finds them:", "pmtap ceilings -o pmtap-out/"},
    {"For a program that was built for AVX2, on 1 and 16 cores:",
     "pmtap ceilings --vectors avx2 --cores 1,16 -o avx2.ceilings"},
    {0},
};

const struct command ceilings_command = {
    .name = "ceilings",
    .summary = "measure this CPU's peak FLOP/s and bandwidths, for the roofline",
    .synopses = WORDS("[OPTION]..."),
    .description = "Measures the peak FLOP/s in double and single precision, and the bandwidth of "
                   "each cache and of memory, on one core and on all that this process may use. "
                   "Run it on an idle host.",
    .options = options,
    .examples = examples,
    .operands = OPERANDS_NONE,
    .shows_progress = true,
    .run = ceilings,
};
