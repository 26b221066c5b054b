/* Values as people write them. Nothing here depends on the locale. */
#ifndef PMTAP_VALUE_H
#define PMTAP_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PMTAP_WORD_SIZE 96

static inline char pmtap_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

bool pmtap_is_word(const char *text, const char *lower_case_word);

/* The bytes in the blank that `text` starts with, or 0. Editors leave no-break spaces behind. */
size_t pmtap_blank_length(const char *text);
char *pmtap_trim(char *text);

/* `type` is an option type of pmtap_plugin.h. Sizes are binary: 8M, 8MB and 8 MiB are equal. */
bool pmtap_parse_value(uint32_t type, const char *text, uint64_t *value);
const char *pmtap_value_example(uint32_t type); /* for a type that has refused a value */

/* For "all" or a list such as "0, 4-7": 1 if it has the rank, 0 if not, -1 if it is malformed. */
int pmtap_ranks_include(const char *list, uint64_t rank);

/* Finds the nearest of the words offered to `word`. Start with all else zero. */
struct pmtap_nearest {
    const char *word;
    size_t distance;
    bool is_plausible; /* `best` may well be what was meant */
    bool has_many;     /* too many choices to list */
    char best[PMTAP_WORD_SIZE];
    char choices[128]; /* " a, b,": each word offered */
};
void pmtap_nearest_offer(void *nearest, const char *candidate, const char *unused_help);

#endif
