/* pmtap ceilings: its options, and where the measurement goes. */
#include "ceilings/measurement.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define DEFAULT_TIME_NS UINT64_C(6000000000)

enum format { TEXT, JSON, CEILINGS };

static const char *const format_names[] = {
    [TEXT] = "text", [JSON] = "json", [CEILINGS] = "ceilings", NULL};
static void (*const writers[])(FILE *, const struct measurement *) = {
    [TEXT] = measurement_text, [JSON] = measurement_json, [CEILINGS] = measurement_file};

static bool is_list_of_counts(const char *value)
{
    struct cpu_mask counts;
    return cpu_mask_parse(&counts, value, strlen(value)) && !cpu_mask_has(&counts, 0);
}

/* In a directory each host has its own file, so that all of a job's may measure at once. */
static char *file_at(const char *path, enum format format)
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
    return string_format("%s%s%s.%s", path, has_slash ? "" : "/", system.nodename,
                         format_names[format]);
}

/* The file is opened first, so that a bad path costs no wait. */
static int measure(const struct measurement_options *options, enum format format, const char *path)
{
    struct output output;
    if (output_open(&output, path) != STATUS_OK)
        return STATUS_FAILED;
    struct measurement measurement;
    char *error = measurement_take(&measurement, options);
    int status = STATUS_OK;
    if (error) {
        output_discard(&output);
        status = cli_fail("%s", error);
    } else {
        const bool takes_stdout = output.file == stdout;
        writers[format](output.file, &measurement);
        status = output_close(&output);
        if (!takes_stdout)
            measurement_text(stdout, &measurement);
        else if (format == CEILINGS)
            cli_warn(&measurement.warnings);
    }
    free(error);
    measurement_free(&measurement);
    return status;
}

static int ceilings(const struct arguments *arguments)
{
    const char *cores = option_value(arguments, "cores"), *path = option_value(arguments, "output");
    const enum format format = path && !option_is_given(arguments, "format")
                                   ? CEILINGS
                                   : (enum format)option_choice(arguments, "format");
    struct measurement_options options = {
        .vectors = option_value(arguments, "vectors"),
        .time_ns = option_time(arguments, "time", DEFAULT_TIME_NS),
    };
    if (cores)
        cpu_mask_parse(&options.core_counts, cores, strlen(cores));
    char *file = path ? file_at(path, format) : NULL;
    const int status = measure(&options, format, file);
    free(file);
    return status;
}

static const struct command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "PATH",
     .help = "write to this file, or to HOST.FORMAT in this directory, and show the table"},
    {.name = "format",
     .value = "FORMAT",
     .choices = format_names,
     .default_of_files = "ceilings",
     .help = "by default text, or with -o the ceilings that pmtap report reads"},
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
