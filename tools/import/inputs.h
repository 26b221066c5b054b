/* The exports that go into an import, each with its path. */
#ifndef PMTAP_IMPORT_INPUTS_H
#define PMTAP_IMPORT_INPUTS_H

#include "import/publish.h"
#include "import/source.h"

struct input {
    struct import_source source;
    char *path; /* absolute */
};

struct inputs {
    struct input **items;
    size_t count;
};

/* Opens the exports at or below a path that are not among the inputs yet. For each that
 * fails, adds the cause to `errors`, or to `empties` if it is that the export has no rows. */
void inputs_add(struct inputs *inputs, const char *path, const struct source_options *options,
                struct lines *errors, struct lines *empties);
void inputs_free(struct inputs *inputs);

/* Notes in the recording that it has `rows` of the input, and no gap from `begin_ns` to `end_ns`.
 */
void input_describe(const struct input *input, const pmtap_host *host, uint64_t rows,
                    uint64_t begin_ns, uint64_t end_ns);

#endif
