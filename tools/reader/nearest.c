#include "reader/nearest.h"

#include <stdio.h>
#include <stdlib.h>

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
    if (!nearest->search.is_plausible)
        return otherwise;
    snprintf(nearest->hint, sizeof nearest->hint, "; did you mean '%s'?", nearest->search.best);
    return nearest->hint;
}
