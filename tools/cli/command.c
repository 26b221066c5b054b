/* Parses a command line by its table. Not with getopt_long, which takes any unique start of a name
 * for the name, so that each new option would break somebody's script. */
#include "cli/command.h"

#include "cli/help.h"
#include "reader/memory.h"
#include "reader/nearest.h"
#include "reader/progress.h"

#include <stdlib.h>
#include <string.h>

struct parser {
    struct arguments arguments;
    char **rest; /* the words that are not yet read */
};

/* Yields a command's own options, then --help, then null. */
static const struct command_option *next_option(const struct command *command,
                                                const struct command_option *option)
{
    if (option == &help_option)
        return NULL;
    option = option ? option + 1 : command->options;
    return option && option->name ? option : &help_option;
}

static const struct command_option *find_name(const struct command *command, struct text name)
{
    const struct command_option *option = NULL;
    while ((option = next_option(command, option)) && !text_is(name, option->name))
        continue;
    return option;
}

static const struct command_option *find_letter(const struct command *command, char letter)
{
    const struct command_option *option = NULL;
    while ((option = next_option(command, option)) && option->letter != letter)
        continue;
    return option;
}

/* The index of the terminator, if it is none of them. */
static size_t find_choice(const char *const *choices, struct text word)
{
    size_t index = 0;
    while (choices[index] && !text_is(word, choices[index]))
        index++;
    return index;
}

static const struct given_option *last_given(const struct arguments *arguments, const char *name)
{
    const struct command_option *option = find_name(arguments->command, text_of(name));
    if (!option)
        abort(); /* the command and its table disagree */
    for (size_t i = arguments->option_count; i-- > 0;)
        if (arguments->options[i].option == option)
            return &arguments->options[i];
    return NULL;
}

bool option_is_given(const struct arguments *arguments, const char *name)
{
    return last_given(arguments, name) != NULL;
}

char *option_value(const struct arguments *arguments, const char *name)
{
    const struct given_option *given = last_given(arguments, name);
    return given ? given->value : NULL;
}

size_t option_choice(const struct arguments *arguments, const char *name)
{
    const struct given_option *given = last_given(arguments, name);
    return given ? find_choice(given->option->choices, text_of(given->value)) : 0;
}

static int refuse_option(const struct command *command, struct text word)
{
    char *typed = string_format("%.*s", (int)word.length, word.bytes);
    struct nearest nearest = nearest_to(typed);
    for (const struct command_option *option = NULL; (option = next_option(command, option));) {
        char *spelling = string_format("--%s", option->name);
        nearest_offer(&nearest, text_of(spelling));
        free(spelling);
    }
    cli_misuse(command->name, "unknown option '%s'%s", typed, nearest_hint(&nearest, ""));
    free(typed);
    return STATUS_MISUSE;
}

static int check_choice(const struct command *command, const struct command_option *option,
                        struct text word)
{
    if (option->choices[find_choice(option->choices, word)])
        return STATUS_OK;
    char *typed = string_format("%.*s", (int)word.length, word.bytes);
    char *choices = help_choices(option->choices, false);
    struct nearest nearest = nearest_to(typed);
    for (const char *const *choice = option->choices; *choice; choice++)
        nearest_offer(&nearest, text_of(*choice));
    cli_misuse(command->name, "--%s takes %s, not '%s'%s", option->name, choices, typed,
               nearest_hint(&nearest, ""));
    free(choices);
    free(typed);
    return STATUS_MISUSE;
}

static int check_value(const struct command *command, const struct command_option *option,
                       const char *value)
{
    if (option->accepts && !option->accepts(value))
        return cli_misuse(command->name, "--%s takes %s, not '%s'", option->name, option->expected,
                          value);
    if (!option->choices)
        return *value ? STATUS_OK : cli_misuse(command->name, "--%s cannot be empty", option->name);
    for (;; value++) {
        size_t length = strcspn(value, option->is_list ? "," : "");
        if (check_choice(command, option, (struct text){value, length}) != STATUS_OK)
            return STATUS_MISUSE;
        value += length;
        if (!*value)
            return STATUS_OK;
    }
}

/* `value` is null unless it is in the same word as the option. */
static int take(struct parser *parser, const struct command_option *option, char *value)
{
    struct arguments *arguments = &parser->arguments;
    const struct command *command = arguments->command;
    if (!option->value && value)
        return cli_misuse(command->name, "--%s takes no value", option->name);
    if (option->value && !value && !*parser->rest)
        return cli_misuse(command->name, "%s needs a value", parser->rest[-1]);
    if (option->is_single && option_is_given(arguments, option->name))
        return cli_misuse(command->name, "--%s can be given only once", option->name);
    if (option->value && !value)
        value = *parser->rest++;
    *APPEND(arguments->options, arguments->option_count) = (struct given_option){option, value};
    return value ? check_value(command, option, value) : STATUS_OK;
}

static int take_name(struct parser *parser, char *word)
{
    const struct command *command = parser->arguments.command;
    size_t length = strcspn(word, "=");
    const struct command_option *option = find_name(command, (struct text){word + 2, length - 2});
    return option ? take(parser, option, word[length] ? word + length + 1 : NULL)
                  : refuse_option(command, (struct text){word, length});
}

static int take_letters(struct parser *parser, char *word)
{
    const struct command *command = parser->arguments.command;
    struct text whole = {word, strcspn(word, "=")};
    /* "-output" has lost a dash, and does not name the file "utput". */
    if (find_name(command, (struct text){word + 1, whole.length - 1}))
        return refuse_option(command, whole);
    for (char *letter = word + 1; *letter; letter++) {
        const struct command_option *option = find_letter(command, *letter);
        if (!option)
            return refuse_option(command, whole);
        if (option->value)
            return take(parser, option, letter[1] ? letter + 1 : NULL);
        take(parser, option, NULL);
    }
    return STATUS_OK;
}

/* Stops at --help, so that it may end a line that is not yet complete. */
static int parse(struct parser *parser)
{
    struct arguments *arguments = &parser->arguments;
    int status = STATUS_OK;
    for (bool takes_options = true;
         *parser->rest && status == STATUS_OK && !option_is_given(arguments, "help");) {
        char *word = *parser->rest++;
        if (!takes_options || word[0] != '-' || !word[1]) {
            arguments->operands[arguments->operand_count++] = word;
            takes_options &= arguments->command->operands != OPERANDS_PROGRAM;
        } else if (strcmp(word, "--") == 0) {
            takes_options = false;
        } else {
            status = word[1] == '-' ? take_name(parser, word) : take_letters(parser, word);
        }
    }
    return status;
}

/* The name of a file never chooses its format, which whoever writes -o run.html may expect. */
static void warn_of_unasked_format(const struct arguments *arguments)
{
    const struct command_option *format = arguments->command->options;
    while (format->name && strcmp(format->name, "format") != 0)
        format++;
    const char *path = NULL;
    for (size_t i = 0; i < arguments->option_count; i++)
        path = option_is(&arguments->options[i], "output") ? arguments->options[i].value : path;
    const char *dot = path ? strrchr(path, '.') : NULL;
    const char *unasked = format->has_default ? *format->choices : format->default_of_files;
    if (!dot || !unasked || option_is_given(arguments, "format"))
        return;
    struct lines warnings = {0};
    for (const char *const *choice = format->choices; *choice; choice++)
        if (strcmp(*choice, unasked) != 0 &&
            strcmp(dot + 1, strcmp(*choice, "chrome") == 0 ? "json" : *choice) == 0)
            lines_add(&warnings, "the %s file will hold %s; did you mean --format %s?", dot,
                      unasked, *choice);
    cli_warn(&warnings);
    lines_free(&warnings);
}

static int run(const struct arguments *arguments)
{
    const struct command *command = arguments->command;
    if (option_is_given(arguments, "help")) {
        help_print(stdout, command);
        return STATUS_OK;
    }
    if (!arguments->operand_count && command->if_no_operand)
        return cli_misuse(command->name, "%s", command->if_no_operand);
    if (arguments->operand_count && command->operands == OPERANDS_NONE)
        return cli_misuse(command->name, "unexpected argument '%s'", arguments->operands[0]);
    warn_of_unasked_format(arguments);
    if (command->shows_progress)
        progress_enable();
    return command->run(arguments);
}

int command_execute(const struct command *command, int argc, char **argv)
{
    struct parser parser = {
        .arguments = {.command = command, .operands = allocate((size_t)argc, sizeof(char *))},
        .rest = argv + 1};
    int status = parse(&parser);
    if (status == STATUS_OK)
        status = run(&parser.arguments);
    free(parser.arguments.options);
    free(parser.arguments.operands);
    return status;
}
