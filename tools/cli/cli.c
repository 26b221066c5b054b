#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* Unlike text_printable, this leaves alone what is printable already. */
__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char *line = string_vformat(format, arguments);
    fputs("pmtap: ", stderr);
    for (struct text rest = text_of(line); rest.length;) {
        uint32_t character;
        size_t length = text_decode(rest, &character);
        if (length && !character_is_unsafe(character)) {
            fwrite(rest.bytes, 1, length, stderr);
        } else {
            length = 1;
            fprintf(stderr, "\\x%02x", (uint8_t)*rest.bytes);
        }
        rest = (struct text){rest.bytes + length, rest.length - length};
    }
    free(line);
}

int cli_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return STATUS_FAILED;
}

int cli_misuse(const char *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    fprintf(stderr, " (see pmtap %s%s--help)\n", command, *command ? " " : "");
    return STATUS_MISUSE;
}

void cli_warn(const struct lines *warnings)
{
    for (size_t i = 0; i < warnings->count; i++)
        fprintf(stderr, "pmtap: warning: %s\n", warnings->items[i]);
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    opterr = 0;
    int before = optind;
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option != ':' && option != '?')
        return option;
    const char *word = argv[optind - 1];
    bool is_long = optind > before && strncmp(word, "--", 2) == 0;
    if (option == ':')
        cli_misuse(argv[0], "%s needs a value", word);
    else if (!is_long)
        cli_misuse(argv[0], "unknown option '-%c'", optopt);
    else if (optopt)
        cli_misuse(argv[0], "%.*s takes no value", (int)strcspn(word, "="), word);
    else
        cli_misuse(argv[0], "unknown option '%s'", word);
    return '?';
}
