/* Writes an imported recording in a child process and out of sight, then gives it its name. */
#ifndef PMTAP_IMPORT_PUBLISH_H
#define PMTAP_IMPORT_PUBLISH_H

#include "reader/text.h"

/* What the user is to be told. All but the files are printable. */
struct import_outcome {
    struct lines files, warnings, errors;
    struct lines exports; /* the commands that would give captures their CSV */
};

struct publication {
    const char *directory, *name;
    const uint8_t *recording; /* only an earlier import with this id is replaced */
    void *self;
    char *(*write)(void *self, int descriptor); /* in the child; returns an error */
};

/* Adds the file or an error to the outcome. */
void publish(const struct publication *publication, struct import_outcome *outcome);

/* Adds a sentence, unless it is null, and frees it. */
void outcome_add_error(struct import_outcome *outcome, char *error);

#endif
