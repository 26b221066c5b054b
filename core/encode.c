/* The one copy of each encoding, for callers that do not inline it. */
#include "encode.h"

extern inline uint8_t *pmtap_put(uint8_t *out, uint64_t value);
extern inline uint8_t *pmtap_put_text(uint8_t *out, const void *text, size_t length);
