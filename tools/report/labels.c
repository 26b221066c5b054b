#include "report/labels.h"

#include "reader/map.h"
#include "reader/memory.h"
#include "reader/ticks.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define ANONYMOUS "(anonymous namespace)::"

enum { DEEPEST_SHOWN = 6, SHORTEST_FUNCTION = 7 };

static bool is_in_word(char character)
{
    return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

/* The brackets of operator< and its like do not nest. */
static int nesting_at(const char *name, size_t at)
{
    size_t start = at;
    while (start && at - start < 2 && strchr("<>-", name[start - 1]))
        start--;
    if (strchr("<>", name[at]) && start >= 8 && !strncmp(name + start - 8, "operator", 8))
        return 0;
    return strchr("<([{", name[at]) ? 1 : strchr(">)]}", name[at]) ? -1 : 0;
}

static void drop_parameters(char *name)
{
    size_t length = strlen(name);
    if (!length || name[length - 1] != ')')
        return;
    for (int depth = 0; length-- > 1;) {
        depth += (name[length] == ')') - (name[length] == '(');
        if (!depth) {
            name[length] = '\0';
            return;
        }
    }
}

/* Only templates have one, and it ends at their last space outside brackets. */
static void drop_return_type(char *name)
{
    size_t start = 0, length = strlen(name);
    int depth = 0;
    for (size_t i = 0; i < length && name[length - 1] == '>'; i++) {
        depth += nesting_at(name, i);
        if (!depth && name[i] == ' ')
            start = i + 1;
    }
    memmove(name, name + start, length - start + 1);
}

static void drop_namespaces(char *name)
{
    char *out = name;
    for (const char *in = name; *in;) {
        size_t word = 0;
        while (is_in_word(in[word]))
            word++;
        if (!strncmp(in, ANONYMOUS, strlen(ANONYMOUS))) {
            in += strlen(ANONYMOUS);
        } else if (word && !strncmp(in + word, "::", 2)) {
            in += word + 2;
        } else if (!strncmp(in, " >", 2)) {
            in++;
        } else {
            word += !word;
            out = (char *)memmove(out, in, word) + word;
            in += word;
        }
    }
    *out = '\0';
}

/* What lies deeper than `deepest` brackets becomes "..". */
static char *collapsed(const char *name, int deepest)
{
    char *brief = allocate(2 * strlen(name) + 1, 1), *out = brief;
    int depth = 0;
    bool is_hiding = false;
    for (size_t i = 0; name[i]; i++) {
        int change = nesting_at(name, i);
        bool is_hidden = (change < 0 ? depth - 1 : depth) > deepest;
        depth += change;
        if (!is_hidden)
            *out++ = name[i];
        else if (!is_hiding)
            out = stpcpy(out, "..");
        is_hiding = is_hidden;
    }
    return brief;
}

static bool fits(const char *label, size_t width)
{
    return width_of(text_of(label)) <= width;
}

static char *cut(const char *label, size_t width)
{
    if (fits(label, width))
        return string_format("%s", label);
    struct text start = start_within(text_of(label), width > 3 ? width - 3 : 0);
    return string_format("%.*s...", (int)start.length, start.bytes);
}

static size_t word_length(const char *name)
{
    size_t length = 0;
    while (is_in_word(name[length]))
        length++;
    return length;
}

/* Past the template arguments that start at `at`, if any do. */
static size_t past_arguments(const char *label, size_t at)
{
    if (label[at] != '<')
        return at;
    int depth = 0;
    do
        depth += nesting_at(label, at++);
    while (depth > 0 && label[at]);
    return at;
}

/* A functor by its name, or a function, which a template argument names only for its lambda. */
static bool is_operation(const char *label, size_t at, size_t length)
{
    struct text word = {label + at, length};
    if (text_is(word, "lambda") || text_is(word, "operator"))
        return false;
    return memmem(word.bytes, length, "unctor", strlen("unctor")) ||
           label[past_arguments(label, at + length)] == '(';
}

/* Where the innermost operation among the template arguments starts, or 0. */
static size_t find_operation(const char *label)
{
    size_t found = 0;
    int depth = 0, deepest = 0;
    for (size_t at = 0; label[at];) {
        size_t length = word_length(label + at);
        if (length && depth > deepest && depth <= DEEPEST_SHOWN &&
            is_operation(label, at, length)) {
            found = at;
            deepest = depth;
        }
        depth += nesting_at(label, at);
        at += length ? length : 1;
    }
    return found;
}

/* A generic kernel is known by the operation that it applies. Null if none is found, or fits. */
static char *with_operation(const char *label, size_t width)
{
    size_t at = find_operation(label), length = word_length(label + at);
    int outer = (int)strcspn(label, "<(");
    if (!at)
        return NULL;
    char *brief = string_format("%.*s<..%.*s..>", outer, label,
                                (int)(past_arguments(label, at + length) - at), label + at);
    if (fits(brief, width))
        return brief;
    free(brief);
    size_t room = capped_difference(width, length + strlen("<....>"));
    if (room < SHORTEST_FUNCTION)
        return NULL;
    char *function = string_format("%.*s", outer, label);
    brief = cut(function, room);
    string_append(&brief, "<..%.*s..>", (int)length, label + at);
    free(function);
    return brief;
}

/* The first template arguments say more than the middle of a long function name. */
static char *with_short_function(char *label, size_t width)
{
    size_t length = strcspn(label, "<(");
    char *function = string_format("%.*s", (int)length, label);
    char *brief = shortened(function, label[length] ? width * 2 / 3 : width);
    string_append(&brief, "%s", label + length);
    free(function);
    free(label);
    return brief;
}

/* Gives up detail until it fits. A name that is not C++ loses its middle. */
static char *label_of(const char *name, size_t width)
{
    if (!strpbrk(name, "(<"))
        return shortened(name, width);
    char *label = string_format("%s", name);
    drop_parameters(label);
    drop_return_type(label);
    if (!fits(label, width))
        drop_namespaces(label);
    char *operation = fits(label, width) ? NULL : with_operation(label, width);
    if (operation) {
        free(label);
        label = operation;
    }
    for (int deepest = DEEPEST_SHOWN; deepest > 0 && !fits(label, width); deepest--) {
        char *brief = collapsed(label, deepest);
        bool is_kept = deepest > 1 || fits(brief, width);
        free(is_kept ? label : brief);
        label = is_kept ? brief : label;
    }
    if (!fits(label, width))
        label = with_short_function(label, width);
    char *brief = cut(label, width);
    free(label);
    return brief;
}

/* A shorter label, then the name from the word in which it parts from its rivals. */
static char *with_difference(const char *name, size_t common, size_t width)
{
    size_t start = common;
    while (start && isalnum((unsigned char)name[start - 1]) && common - start < width / 5)
        start--;
    while (start && (name[start] & 0xc0) == 0x80)
        start--;
    char *rest = string_format("%s", name + start);
    drop_namespaces(rest);
    struct text tail = start_within(text_of(rest), width / 3);
    size_t room = width - width_of(tail) - strlen("...");
    char *both = strpbrk(name, "(<") ? label_of(name, room) : string_format("%s", name);
    both[start_within(text_of(both), room).length] = '\0';
    string_append(&both, "...%.*s", (int)tail.length, tail.bytes);
    free(rest);
    return both;
}

/* The numbers of lambdas say less than what follows them, unless that is the same. */
static size_t common_start(const char *name, const char *other)
{
    size_t first = SIZE_MAX, at = 0;
    for (; name[at] && other[at]; at++) {
        if (name[at] == other[at])
            continue;
        if (!at || name[at - 1] != '#')
            return at;
        first = at < first ? at : first;
    }
    return name[at] == other[at] && first < at ? first : at;
}

/* The longest start that a name shares with another that has its label; SIZE_MAX if none has. */
static size_t common_with_rivals(const struct lines *labels, const struct lines *names, size_t own)
{
    size_t longest = SIZE_MAX;
    for (size_t i = 0; i < labels->count; i++) {
        if (i == own || strcmp(labels->items[i], labels->items[own]) != 0)
            continue;
        size_t common = common_start(names->items[own], names->items[i]);
        if (longest == SIZE_MAX || common > longest)
            longest = common;
    }
    return longest;
}

static void number_repeats(struct lines *labels, size_t width)
{
    struct names seen = {0};
    for (size_t i = 0; i < labels->count; i++) {
        size_t known = seen.count;
        if (names_add(&seen, text_of(labels->items[i])) > known)
            continue;
        char *brief = cut(labels->items[i], width - (size_t)snprintf(NULL, 0, " #%zu", i + 1));
        string_append(&brief, " #%zu", i + 1);
        free(labels->items[i]);
        labels->items[i] = brief;
    }
    names_free(&seen);
}

struct lines kernel_labels(const struct text *names, size_t count, size_t width)
{
    struct lines printable = {0}, usual = {0}, labels = {0};
    for (size_t i = 0; i < count; i++) {
        *APPEND(printable.items, printable.count) = text_printable(names[i]);
        *APPEND(usual.items, usual.count) = label_of(printable.items[i], width);
    }
    for (size_t i = 0; i < count; i++) {
        size_t common = common_with_rivals(&usual, &printable, i);
        const char *name = printable.items[i];
        *APPEND(labels.items, labels.count) =
            common == SIZE_MAX  ? string_format("%s", usual.items[i])
            : fits(name, width) ? string_format("%s", name)
                                : with_difference(name, common, width);
    }
    number_repeats(&labels, width);
    lines_free(&printable);
    lines_free(&usual);
    return labels;
}
