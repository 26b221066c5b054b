#include "reader/nearest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct nearest nearest_to(const char *word)
{
    return (struct nearest){.search.word = word};
}

void nearest_offer(struct nearest *nearest, struct text candidate)
{
    char *printable = text_printable(candidate);
    pmtap_nearest_offer(&nearest->search, printable, NULL);
    free(printable);
}

const char *nearest_hint(struct nearest *nearest, const char *otherwise)
{
    /* Settings ask for four letters, but commands and formats are short: "dif", "htm". */
    const struct pmtap_nearest *search = &nearest->search;
    if (!search->is_plausible && (search->distance != 1 || strlen(search->word) != 3))
        return otherwise;
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%s'?", search->best);
    return nearest->hint;
}
