/* The pmtap command: picks a subcommand. */
#include "cli/cli.h"
#include "cli/commands.h"
#include "reader/memory.h"

#include <pmtap.h>
#include <string.h>

static const struct command *const described[] = {
    &report_command,
};

static const struct undescribed {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *help;
} commands[] = {
    {"run", command_run, "run a program with recording on"},
    {"export", command_export, "write the timeline for the Perfetto viewer"},
    {"replay", command_replay, "show a job's critical path, and what a change would gain"},
    {"import", command_import, "read a vendor's CSV of kernels and counters"},
    {"recover", command_recover, "save what killed processes left behind"},
    {"list", command_list, "show backends, devices, events and groups"},
    {"doctor", command_doctor, "say what works here, and how to cure what does not"},
    {"check-plugin", command_check_plugin, "test a backend against the rules for plugins"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: pmtap COMMAND [OPTION]... [ARGUMENT]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(described); i++)
        fprintf(out, "  %-13s %s\n", described[i]->name, described[i]->summary);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-13s %s\n", commands[i].name, commands[i].help);
    fputs("\n`pmtap COMMAND --help` lists a command's options; `pmtap --version` the version.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    const char *word = argv[0];
    for (size_t i = 0; i < COUNT_OF(described); i++)
        if (strcmp(word, described[i]->name) == 0)
            return command_execute(described[i], argc, argv);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].run(argc, argv);
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0)
        print_usage(stdout);
    else if (strcmp(word, "--version") == 0)
        puts("pmtap " PMTAP_VERSION);
    else
        return cli_misuse("", "unknown %s '%s'", *word == '-' ? "option" : "command", word);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return STATUS_MISUSE;
    }
    int status = dispatch(argc - 1, argv + 1);
    struct output standard;
    output_open(&standard, NULL);
    return status == STATUS_OK ? output_close(&standard) : status;
}
