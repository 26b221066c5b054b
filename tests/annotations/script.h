/* script.c reads lines of the form "VERB NUMBER TEXT", and has a client make the calls. */
#ifndef PMTAP_TESTS_ANNOTATIONS_SCRIPT_H
#define PMTAP_TESTS_ANNOTATIONS_SCRIPT_H

#include <stdbool.h>
#include <stdint.h>

struct line {
    const char *verb, *text; /* the text may be null */
    uint64_t *cell;          /* the one that NUMBER picks, for a handle */
    int result;              /* printed after a push or pop */
};

bool is(const struct line *line, const char *verb);

/* False if it has no such verb. */
bool client_call(struct line *line);

#endif
