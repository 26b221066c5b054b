#include "html/markup.h"

#include "report/page.h"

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

void html_format(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *printable = string_vformat(format, arguments);
    va_end(arguments);
    html_printable(out, printable);
    free(printable);
}

char *html_shortened(const char *printable, size_t width)
{
    char *brief = shortened(printable, width);
    struct text kept = text_start(text_of(brief), 4 * width);
    char *result =
        string_format("%.*s%s", (int)kept.length, brief, brief[kept.length] ? "..." : "");
    free(brief);
    return result;
}

enum standing standing_of_figure(const char *figure)
{
    return *figure == '~' ? ESTIMATED : strcmp(figure, "-") == 0 ? ABSENT : MEASURED;
}

const char *standing_class(enum standing standing)
{
    return standing == MEASURED ? "" : standing == ESTIMATED ? "estimated" : "absent";
}
