/* The pmtap command: picks a subcommand. */
#include "cli/commands.h"
#include "cli/help.h"
#include "reader/nearest.h"

#include <pmtap.h>
#include <string.h>

static int refuse(const char *word)
{
    struct nearest nearest = nearest_to(word);
    for (const struct command *const *command = commands; *command; command++)
        nearest_offer(&nearest, text_of((*command)->name));
    for (const char *const *own = WORDS("help", "--help", "--version"); *own; own++)
        nearest_offer(&nearest, text_of(*own));
    return cli_misuse("", "unknown %s '%s'%s", *word == '-' ? "option" : "command", word,
                      nearest_hint(&nearest, ""));
}

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

static int help(const char *topic)
{
    if (!topic || asks_for_help(topic))
        help_print_overview(stdout, commands);
    else if (find_command(topic))
        help_print(stdout, find_command(topic));
    else
        return refuse(topic);
    return STATUS_OK;
}

static int dispatch(int argc, char **argv)
{
    const struct command *command = find_command(argv[0]);
    if (command)
        return command_execute(command, argc, argv);
    if (asks_for_help(argv[0]))
        return help(argv[1]);
    if (strcmp(argv[0], "--version") != 0)
        return refuse(argv[0]);
    puts("pmtap " PMTAP_VERSION);
    return STATUS_OK;
}

int main(int argc, char **argv)
{
    output_hold_standard();
    if (argc < 2) {
        help_print_overview(stderr, commands);
        return STATUS_MISUSE;
    }
    return output_finish(dispatch(argc - 1, argv + 1));
}
