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

/* Gives a recording to `pmtap report` and `pmtap export`, with options that its bytes pick, and
 * checks what they print. Returns whether it could be reported. */
bool run_commands(const uint8_t *recording, size_t size);

#endif
