#include "html/markup.h"

#include <stdlib.h>
#include <string.h>

void html_printable(FILE *out, const char *printable)
{
    for (const char *next = printable;; next++) {
        size_t plain = strcspn(next, "&<>\"'");
        fwrite(next, 1, plain, out);
        next += plain;
        if (!*next)
            return;
        fprintf(out, "&#%d;", *next);
    }
}

void html_text(FILE *out, struct text text)
{
    char *printable = text_printable(text);
    html_printable(out, printable);
    free(printable);
}

void html_format(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printable = string_vformat(format, arguments);
    va_end(arguments);
    html_printable(out, printable);
    free(printable);
}

enum standing standing_of_figure(const char *figure)
{
    return *figure == '~' ? ESTIMATED : strcmp(figure, "-") == 0 ? ABSENT : MEASURED;
}

const char *standing_class(enum standing standing)
{
    return standing == MEASURED ? "" : standing == ESTIMATED ? "estimated" : "absent";
}
