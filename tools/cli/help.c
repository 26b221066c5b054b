#include "cli/help.h"

#include "reader/memory.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 80, HELP_COLUMN = 24, SUMMARY_COLUMN = 16, STATUS_COLUMN = 7 };

const struct command_option help_option = {.name = "help", .letter = 'h', .help = "show this help"};

const struct command_example help_first_steps[] = {
    {"Record a program as it is, or one that marks its regions:",
     "pmtap run --hook sample,io -- ./app"},
    {"See where its time went:", "pmtap report pmtap-out"},
    {0},
};

char *help_choices(const char *const *choices, bool marks_default)
{
    char *list = string_format("%s%s", *choices, marks_default ? " (the default)" : "");
    while (*++choices)
        string_append(&list, "%s%s", choices[1] ? ", " : " or ", *choices);
    return list;
}

/* Ends a line that has reached `column`, with text whose lines all start at `indent`. */
static void fold(FILE *out, int column, int indent, const char *text)
{
    bool is_first = true;
    for (struct text rest = text_of(text); rest.length; is_first = false) {
        struct text word = text_split(&rest, ' ');
        int length = (int)word.length;
        if (is_first ? column && column + 2 > indent : column + 1 + length > WIDTH) {
            fputc('\n', out);
            column = 0;
        }
        int gap = column <= indent ? indent - column : 1;
        column += fprintf(out, "%*s%.*s", gap, "", length, word.bytes);
    }
    fputc('\n', out);
}

char *help_of_option(const struct command_option *option)
{
    char *text = string_format("%s", option->help ? option->help : "");
    if (option->choices) {
        char *choices = help_choices(option->choices, option->has_default);
        string_append(&text, "%s%s", *text ? ": " : "", choices);
        free(choices);
    }
    return text;
}

static void print_option(FILE *out, const struct command_option *option)
{
    int column = option->letter ? fprintf(out, "  -%c, ", option->letter) : fprintf(out, "      ");
    column += fprintf(out, "--%s", option->name);
    if (option->value)
        column += fprintf(out, " %s%s", option->value, option->is_list ? ",..." : "");
    char *text = help_of_option(option);
    fold(out, column, HELP_COLUMN, text);
    free(text);
}

const char *help_of_status(const struct command *command, int status)
{
    static const char *const usual[] = {[STATUS_OK] = "success",
                                        [STATUS_FAILED] = "failure",
                                        [STATUS_MISUSE] = "a wrong command line"};
    for (const struct command_status *own = command->statuses; own && own->meaning; own++)
        if (own->status == status)
            return own->meaning;
    return (size_t)status < COUNT_OF(usual) ? usual[status] : NULL;
}

static void print_examples(FILE *out, const struct command_example *examples)
{
    fputs("\nExamples:\n", out);
    for (const struct command_example *example = examples; example->line; example++) {
        fold(out, 0, 2, example->purpose);
        fprintf(out, "    $ %s\n", example->line);
    }
}

void help_print_overview(FILE *out, const struct command *const *commands)
{
    fputs("Usage: pmtap COMMAND [OPTION]... [ARGUMENT]...\n\nCommands:\n", out);
    for (; *commands; commands++)
        fold(out, fprintf(out, "  %s", (*commands)->name), SUMMARY_COLUMN, (*commands)->summary);
    print_examples(out, help_first_steps);
    fputs("\n`pmtap COMMAND --help` lists a command's options; `pmtap --version` the version.\n",
          out);
}

void help_print(FILE *out, const struct command *command)
{
    for (size_t i = 0; command->synopses[i]; i++)
        fprintf(out, "%-6s pmtap %s %s\n", i ? "" : "Usage:", command->name, command->synopses[i]);
    fold(out, 0, 0, command->description);
    fputs("\nOptions:\n", out);
    for (const struct command_option *option = command->options; option && option->name; option++)
        print_option(out, option);
    print_option(out, &help_option);
    print_examples(out, command->examples);
    fputs("\nExit status:\n", out);
    for (int status = 0; status <= LAST_STATUS; status++)
        if (help_of_status(command, status))
            fold(out, fprintf(out, "  %d", status), STATUS_COLUMN, help_of_status(command, status));
}
