/* The 64 bits of a backend's value, as its metric's type has them. */
#ifndef PMTAP_READER_WORDS_H
#define PMTAP_READER_WORDS_H

#include "reader/profile.h"

#include <pmtap_plugin.h>

/* Unscaled. */
static inline double word_level(const struct profile_metric *metric, uint64_t bits)
{
    pmtap_word word = {.u = bits};
    return metric->type == PMTAP_F64   ? word.f
           : metric->type == PMTAP_I64 ? (double)word.i
                                       : (double)word.u;
}

static inline bool metric_wraps(const struct profile_metric *metric)
{
    return metric->type != PMTAP_F64 && metric->bits > 0 && metric->bits < 64;
}

/* Of a cumulative metric; negative if it was reset. */
static inline double word_increase(const struct profile_metric *metric, uint64_t before,
                                   uint64_t after)
{
    if (metric->type == PMTAP_F64)
        return word_level(metric, after) - word_level(metric, before);
    if (metric_wraps(metric))
        return (double)((after - before) & ((UINT64_C(1) << metric->bits) - 1));
    return (double)(int64_t)(after - before);
}

#endif
