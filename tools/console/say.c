#include "console/say.h"

#include "reader/progress.h"

#include <stdlib.h>

/* Unlike text_printable, this leaves alone what is printable already. */
__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
    char *line = string_vformat(format, arguments);
    progress_erase();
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
    progress_erase();
    for (size_t i = 0; i < warnings->count; i++)
        fprintf(stderr, "pmtap: warning: %s\n", warnings->items[i]);
}
