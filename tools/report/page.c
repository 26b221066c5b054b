#include "report/page.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

enum { NARROWEST = 40, USUAL_WIDTH = 100, WIDEST = 1000, MENTION_WIDTH = 32 };

/* What goes into a pipe or into memory usually ends up on the terminal of stderr. */
static long terminal_width(FILE *out)
{
    struct stat status;
    struct winsize window;
    if (fstat(fileno(out), &status) == 0 && S_ISREG(status.st_mode))
        return 0;
    int terminal = isatty(fileno(out)) ? fileno(out) : STDERR_FILENO;
    return ioctl(terminal, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

struct page page_on(FILE *out)
{
    const char *columns = getenv("COLUMNS");
    long width = columns ? strtol(columns, NULL, 10) : 0;
    if (width <= 0)
        width = terminal_width(out);
    if (width <= 0)
        width = USUAL_WIDTH;
    width = width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : width;
    return (struct page){.out = out, .width = (size_t)width};
}

/* The output is UTF-8 whatever the user's locale is. */
static size_t character_width(uint32_t character)
{
    static locale_t utf8;
    if (character < 0x300)
        return 1;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    int width = wcwidth((wchar_t)character);
    uselocale(before);
    return width < 0 ? 2 : (size_t)width;
}

/* Removes the first character, and returns its width. */
static size_t take_character(struct text *text)
{
    uint32_t character;
    size_t length = text_decode(*text, &character), taken = length ? length : 1;
    *text = (struct text){text->bytes + taken, text->length - taken};
    return length ? character_width(character) : 1;
}

size_t width_of(struct text text)
{
    size_t width = 0;
    while (text.length)
        width += take_character(&text);
    return width;
}

struct text start_within(struct text text, size_t width)
{
    size_t length = 0, used = 0;
    for (struct text rest = text; rest.length && (used += take_character(&rest)) <= width;)
        length = text.length - rest.length;
    return (struct text){text.bytes, length};
}

char *shortened(const char *string, size_t width)
{
    struct text end = text_of(string);
    size_t left = width_of(end), room = width > 3 ? width - 3 : 0;
    if (left <= width)
        return string_format("%s", string);
    struct text start = start_within(end, room - room / 3);
    while (left > room / 3)
        left -= take_character(&end);
    return string_format("%.*s...%s", (int)start.length, start.bytes, end.bytes);
}

struct mention mention(struct text name)
{
    struct mention result = {{0}};
    char *printable = text_printable(name), *brief = shortened(printable, MENTION_WIDTH);
    /* Combining characters take bytes and no width. */
    struct text kept = text_start(text_of(*brief ? brief : "''"), sizeof result.text - 1);
    memcpy(result.text, kept.bytes, kept.length);
    free(brief);
    free(printable);
    return result;
}

void page_say(const struct page *page, size_t hang, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *sentence = string_vformat(format, arguments);
    va_end(arguments);
    if (page->form) {
        page->form->take_sentence(page->form_state, sentence);
        free(sentence);
        return;
    }
    size_t column = 0;
    for (const char *next = sentence; next[strspn(next, " ")];) {
        size_t gap = strspn(next, " ");
        struct text word = {next + gap, strcspn(next + gap, " ")};
        next = word.bytes + word.length;
        if (column > hang && column + gap + width_of(word) > page->width) {
            putc('\n', page->out);
            column = 0;
            gap = hang;
        }
        fprintf(page->out, "%*s%.*s", (int)gap, "", (int)word.length, word.bytes);
        column += gap + width_of(word);
    }
    putc('\n', page->out);
    free(sentence);
}
