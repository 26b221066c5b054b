/* A file of ceilings: it is refused with a message, or every value that it gives is usable. */
#include "fuzz.h"

#include "analysis/roofline/ceilings.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void use(const struct ceilings_shelf *shelf)
{
    struct lines warnings = {0};
    const struct ceilings *ceilings =
        ceilings_choose(shelf, text_of("AMD EPYC 9654"), text_of("n1"), &warnings);
    REQUIRE(ceilings == shelf->items);
    for (int kind = 0; kind < CEILING_KINDS; kind++) {
        for (uint32_t cores = 0; cores < 100; cores = 3 * cores + 1) {
            const struct ceiling_value ceiling = ceilings_at(ceilings, kind, cores);
            REQUIRE(ceiling.reason ? *ceiling.reason && ceiling.value == 0
                                   : ceiling.value > 0 && isfinite(ceiling.value));
        }
    }
    lines_free(&warnings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int file = memfd_create("input", 0);
    REQUIRE(write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct ceilings_shelf shelf = {0};
    char *error = ceilings_shelf_add(&shelf, path);
    if (!error)
        use(&shelf);
    free(error);
    ceilings_shelf_free(&shelf);
    close(file);
    return 0;
}
