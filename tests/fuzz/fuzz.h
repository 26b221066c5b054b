/* What the fuzz targets share. */
#ifndef PMTAP_FUZZ_H
#define PMTAP_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

/* Says what is untrue even where stderr has been closed, and aborts. */
#define REQUIRE(claim) ((claim) ? (void)0 : refute(#claim))
_Noreturn void refute(const char *claim);

/* Of files laid end to end, each starting with the magic number. */
size_t first_file_size(const uint8_t *files, size_t size);

/* Gives recordings to `pmtap report` and `pmtap export`, with options that their bytes pick, and
 * checks what those print. Returns whether there was a report. */
bool run_commands(const uint8_t *files, size_t size, bool is_one_file);

#endif
