/* "Did you mean", for a word that is none of a known set. The measure is that of settings. */
#ifndef PMTAP_READER_NEAREST_H
#define PMTAP_READER_NEAREST_H

#include "reader/text.h"
#include "value.h"

struct nearest {
    struct pmtap_nearest search;
    char hint[PMTAP_WORD_SIZE + sizeof "; did you mean ''?"];
};

struct nearest nearest_to(const char *word);
void nearest_offer(struct nearest *nearest, struct text candidate);

/* "; did you mean 'x'?", which is printable and lives as long as `nearest`; or else `otherwise`. */
const char *nearest_hint(struct nearest *nearest, const char *otherwise);

#endif
