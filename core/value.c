#include "value.h"

#include <stdio.h>
#include <string.h>

#include "clock.h"
#include "pmtap_plugin.h"

struct unit {
    char names[32]; /* each between bars */
    int64_t worth;
};

static const struct unit switches[] = {
    {"|on|yes|true|1|y|enabled|", 1}, {"|off|no|false|0|n|disabled|", 0}, {"", 0}};
static const struct unit counts[] = {{"||", 1}, {"", 0}};
static const struct unit sizes[] = {
    {"||b|bytes|", 1},          {"|k|kb|ki|kib|", 1 << 10},          {"|m|mb|mi|mib|", 1 << 20},
    {"|g|gb|gi|gib|", 1 << 30}, {"|t|tb|ti|tib|", INT64_C(1) << 40}, {"", 0}};
static const struct unit durations[] = {{"|ns|", 1},
                                        {"|us|\xc2\xb5s|\xce\xbcs|usec|", 1000},
                                        {"|ms|msec|", PMTAP_MILLISECOND},
                                        {"|s|sec|secs|second|seconds|", PMTAP_SECOND},
                                        {"|m|min|mins|minute|minutes|", 60 * PMTAP_SECOND},
                                        {"|h|hr|hrs|hour|hours|", 3600 * PMTAP_SECOND},
                                        {"|d|day|days|", 86400 * PMTAP_SECOND},
                                        {"", 0}};

bool pmtap_is_word(const char *text, const char *lower_case_word)
{
    while (*text && pmtap_lower(*text) == *lower_case_word)
        text++, lower_case_word++;
    return !*text && !*lower_case_word;
}

size_t pmtap_blank_length(const char *text)
{
    /* U+2000 to U+200F: the typesetter's spaces, and marks of no width. */
    if (text[0] == '\xe2' && text[1] == '\x80' && (uint8_t)text[2] >> 4 == 8)
        return 3;
    /* The last ones: no-break, narrow no-break and ideographic space, and a BOM. */
    static const char blanks[][4] = {
        " ",    "\t",       "\r",           "\n",           "\f",
        "\x1a", "\xc2\xa0", "\xe2\x80\xaf", "\xe3\x80\x80", "\xef\xbb\xbf"};
    for (size_t i = 0; i < sizeof blanks / sizeof *blanks; i++) {
        if (*text == blanks[i][0] && strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    }
    return 0;
}

static const char *skip_blanks(const char *text)
{
    for (size_t length; (length = pmtap_blank_length(text));)
        text += length;
    return text;
}

char *pmtap_trim(char *text)
{
    text += skip_blanks(text) - text;
    char *end = text;
    for (char *next = text; *(next += skip_blanks(next) - next);)
        end = ++next;
    *end = '\0';
    return text;
}

static const struct unit *find_unit(const struct unit *units, const char *text)
{
    char name[16] = "|";
    size_t length = 1;
    for (; *text && *text != '|' && length < sizeof name - 2; text++)
        name[length++] = pmtap_lower(*text);
    name[length] = '|';
    for (; !*text && units->names[0]; units++) {
        if (strstr(units->names, name))
            return units;
    }
    return NULL;
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

/* Returns the end of the digits, or null if there are none or too many. */
static const char *parse_digits(const char *text, uint64_t *value)
{
    if (!is_digit(*text))
        return NULL;
    for (*value = 0; is_digit(*text); text++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *text - '0', value))
            return NULL;
    }
    return text;
}

static bool parse_quantity(const struct unit *units, const char *text, uint64_t *value)
{
    uint64_t whole = 0;
    double fraction = 0;
    if (!(text[0] == '.' && is_digit(text[1])))
        text = parse_digits(text, &whole);
    if (!text)
        return false;
    bool has_point = *text == '.';
    if (has_point) {
        for (double place = 1; is_digit(*++text);)
            fraction += (*text - '0') * (place /= 10);
    }
    text = skip_blanks(text);
    if (!*text && whole == 0 && fraction == 0)
        return true;
    const struct unit *unit = find_unit(units, text);
    /* In much of the world, 10.000 is ten thousand. */
    if (!unit || (unit->worth == 1 && has_point))
        return false;
    uint64_t part = (uint64_t)(int64_t)(fraction * (double)unit->worth * 2 + 1) / 2;
    /* Nothing is rounded to 0, which often means "no limit". */
    return !__builtin_mul_overflow(whole, unit->worth, value) &&
           !__builtin_add_overflow(*value, part, value) && (*value || fraction == 0);
}

static const struct {
    const struct unit *units;
    const char *example;
} types[] = {[PMTAP_OPTION_SWITCH] = {switches, "on or off"},
             [PMTAP_OPTION_COUNT] = {counts, "a whole number"},
             [PMTAP_OPTION_BYTES] = {sizes, "a size such as 512K or 8M"},
             [PMTAP_OPTION_DURATION] = {durations, "a time with its unit, such as 10ms or 0.5s"}};

bool pmtap_parse_value(uint32_t type, const char *text, uint64_t *value)
{
    *value = 0;
    if (type == PMTAP_OPTION_TEXT || type > PMTAP_OPTION_DURATION)
        return true;
    if (type != PMTAP_OPTION_SWITCH)
        return parse_quantity(types[type].units, text, value);
    const struct unit *position = find_unit(switches, text);
    *value = position && position->worth;
    return position != NULL;
}

const char *pmtap_value_example(uint32_t type)
{
    return types[type].example;
}

int pmtap_ranks_include(const char *list, uint64_t rank)
{
    if (pmtap_is_word(list, "all"))
        return 1;
    int is_included = 0;
    do {
        uint64_t first = 0;
        list = parse_digits(skip_blanks(list), &first);
        uint64_t last = first;
        if (list && *(list = skip_blanks(list)) == '-')
            list = parse_digits(skip_blanks(list + 1), &last);
        if (!list || last < first)
            return -1;
        is_included |= first <= rank && rank <= last;
        list = skip_blanks(list);
    } while (*list == ',' && *(list = skip_blanks(list + 1)));
    return *list ? -1 : is_included;
}

/* Counts the letters changed, added, dropped, or swapped with the next. */
static size_t edit_distance(const char *word, const char *candidate, size_t length)
{
    struct {
        uint8_t now[PMTAP_WORD_SIZE], above[PMTAP_WORD_SIZE], two_above[PMTAP_WORD_SIZE];
    } rows;
    for (size_t j = 0; j <= length; j++)
        rows.now[j] = (uint8_t)j;
    for (size_t i = 0; word[i] && i < UINT8_MAX; i++) {
        memmove((uint8_t *)&rows + PMTAP_WORD_SIZE, &rows, sizeof rows - PMTAP_WORD_SIZE);
        rows.now[0]++;
        for (size_t j = 0; j < length; j++) {
            size_t cost = rows.above[j] + (pmtap_lower(word[i]) != pmtap_lower(candidate[j]));
            cost = pmtap_min(cost, pmtap_min(rows.above[j + 1], rows.now[j]) + 1);
            if (i && j && word[i] == candidate[j - 1] && word[i - 1] == candidate[j])
                cost = pmtap_min(cost, rows.two_above[j - 1] + 1U);
            rows.now[j + 1] = (uint8_t)cost;
        }
    }
    return rows.now[length];
}

static void add_choice(struct pmtap_nearest *search, const char *candidate)
{
    size_t used = strlen(search->choices), room = sizeof search->choices - used;
    char *added = search->choices + used;
    if ((size_t)snprintf(added, room, " %s,", candidate) >= room)
        search->has_many = true;
    else if (strstr(search->choices, added) != added)
        *added = '\0';
}

void pmtap_nearest_offer(void *nearest, const char *candidate, const char *unused_help)
{
    (void)unused_help;
    struct pmtap_nearest *search = nearest;
    add_choice(search, candidate);
    size_t length = strlen(candidate);
    if (length >= sizeof search->best)
        return;
    const char *word = search->word;
    size_t distance = edit_distance(word, candidate, length);
    /* One slip in four letters, of which a section's do not count: "gpu" does not mean cpu. */
    const char *dot = strchr(word, '.');
    bool is_plausible = distance <= strlen(dot ? dot : word) / 4;
    /* A word cut short or drawn out: "buffer" means buffer_size, and "output_dir" output. */
    if (strlen(word) > 3 && strstr(candidate, word)) {
        distance = pmtap_min(distance, 3);
        is_plausible = true;
    }
    is_plausible |= length > 3 && strncmp(word, candidate, length) == 0;
    if (!search->best[0] || is_plausible > search->is_plausible ||
        (is_plausible == search->is_plausible && distance < search->distance)) {
        search->distance = distance;
        search->is_plausible = is_plausible;
        memcpy(search->best, candidate, length + 1);
    }
}
