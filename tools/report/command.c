#include "report/command.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool needs_quotes(struct text word)
{
    for (size_t i = 0; i < word.length; i++) {
        uint8_t byte = (uint8_t)word.bytes[i];
        if (!isalnum(byte) && !(byte && strchr(i ? "+,-./:@_=%" : "+,-./:@_", byte)))
            return true;
    }
    return !word.length;
}

static void append_dollar_quoted(char **command, struct text word)
{
    string_append(command, "$'");
    for (size_t i = 0; i < word.length; i++) {
        uint8_t byte = (uint8_t)word.bytes[i];
        if (byte >= ' ' && byte <= '~' && !strchr("'\\!", byte))
            string_append(command, "%c", byte);
        else
            string_append(command, "\\%03o", byte);
    }
    string_append(command, "'");
}

void append_shell_word(char **command, struct text word)
{
    char *printable = text_printable(word);
    if (**command)
        string_append(command, " ");
    if (!needs_quotes(word))
        string_append(command, "%s", printable);
    else if (text_is(word, printable) && !strchr(printable, '\''))
        string_append(command, "'%s'", printable);
    else
        append_dollar_quoted(command, word);
    free(printable);
}

void append_shell_path(char **command, const char *path)
{
    char *word = string_format("%s%s", *path == '-' ? "./" : "", path);
    append_shell_word(command, text_of(word));
    free(word);
}
