/* A command, described once: for its parsing, its help, and suggestions after a typo. */
#ifndef PMTAP_CLI_COMMAND_H
#define PMTAP_CLI_COMMAND_H

#include "console/output.h"

/* Every list here ends with a zeroed item. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Texts have no line breaks, because whoever shows them folds them. */
struct command_option {
    const char *name; /* without its dashes */
    char letter;
    const char *value; /* its name, where FILE, DIR and PATH are completed; null for a switch */
    const char *help;  /* followed by the choices, if there are any */

    /* A value is never empty. It is one of the choices, or else what `accepts` lets through. */
    const char *const *choices;
    const char *default_of_files; /* the --format of -o, where that is not the first choice */
    bool has_default;             /* the first choice */
    bool is_list;                 /* of choices, with commas */
    bool is_single; /* a second one is refused, because the user would expect both to count */
    bool (*accepts)(const char *value);
    const char *expected; /* completes "--name takes" */
};

struct command_example {
    const char *purpose, *line;
};

struct command_status {
    int status;
    const char *meaning;
};

enum operands {
    OPERANDS_NONE,
    OPERANDS_PATHS,
    OPERANDS_BACKENDS,
    OPERANDS_PROGRAM /* and its arguments, so options end at the first */
};

struct given_option {
    const struct command_option *option;
    char *value;
};

/* A command line that agrees with the table. Its strings are those of argv. */
struct arguments {
    const struct command *command;
    struct given_option *options; /* in the order given, for those that may repeat */
    size_t option_count;
    char **operands; /* null-terminated */
    size_t operand_count;
};

struct command {
    const char *name;
    const char *summary;         /* for the list of commands */
    const char *const *synopses; /* what follows the name */
    const char *description;
    const struct command_option *options; /* besides --help */
    const struct command_example *examples;
    const struct command_status *statuses; /* besides 0, 1 and 2, or in place of them */
    enum operands operands;
    const char *if_no_operand; /* the complaint; null if none is needed */
    bool shows_progress;
    int (*run)(const struct arguments *arguments);
};

/* Each takes a name from the command's table. Of an option given twice, the last counts. */
bool option_is_given(const struct arguments *arguments, const char *name);
char *option_value(const struct arguments *arguments, const char *name);   /* or null */
size_t option_choice(const struct arguments *arguments, const char *name); /* an index, or 0 */

static inline bool option_is(const struct given_option *given, const char *name)
{
    return text_is(text_of(given->option->name), name);
}

/* Parses what follows the command's name in argv[0], and runs it or shows its help. */
int command_execute(const struct command *command, int argc, char **argv);

#endif
