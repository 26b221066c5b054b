#include "cpu_mask.h"

#include <stdio.h>
#include <string.h>

enum { FEWEST_WITH_STRIDE = 4 };

unsigned cpu_mask_next(const struct cpu_mask *mask, unsigned from)
{
    for (; from < CPU_MASK_BITS; from = (from | 63) + 1) {
        uint64_t rest = mask->words[from / 64] >> from % 64;
        if (rest)
            return from + (unsigned)__builtin_ctzll(rest);
    }
    return CPU_MASK_BITS;
}

void cpu_mask_add(struct cpu_mask *mask, unsigned cpu)
{
    if (cpu < CPU_MASK_BITS)
        mask->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

bool cpu_mask_has(const struct cpu_mask *mask, unsigned cpu)
{
    return cpu < CPU_MASK_BITS && mask->words[cpu / 64] >> cpu % 64 & 1;
}

void cpu_mask_join(struct cpu_mask *into, const struct cpu_mask *more)
{
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        into->words[i] |= more->words[i];
}

unsigned cpu_mask_count(const struct cpu_mask *mask)
{
    unsigned count = 0;
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        count += mask->words[i] ? (unsigned)__builtin_popcountll(mask->words[i]) : 0;
    return count;
}

bool cpu_mask_within(const struct cpu_mask *part, const struct cpu_mask *whole)
{
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        if (part->words[i] & ~whole->words[i])
            return false;
    return true;
}

bool cpu_mask_meets(const struct cpu_mask *a, const struct cpu_mask *b)
{
    for (size_t i = 0; i < CPU_MASK_WORDS; i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

bool cpu_mask_equal(const struct cpu_mask *a, const struct cpu_mask *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct cpu_mask cpu_mask_shifted(const struct cpu_mask *mask, unsigned by)
{
    struct cpu_mask shifted = {0};
    EACH_CPU (cpu, mask)
        cpu_mask_add(&shifted, cpu + by);
    return shifted;
}

struct cpu_mask_text cpu_mask_text(const struct cpu_mask *mask)
{
    struct cpu_mask_text list;
    char *out = list.text;
    *out = '\0';
    for (unsigned first = cpu_mask_next(mask, 0), last; first < CPU_MASK_BITS;
         first = cpu_mask_next(mask, last + 1)) {
        const unsigned stride = cpu_mask_next(mask, first + 1) - first;
        for (last = first;
             last + stride < CPU_MASK_BITS && cpu_mask_next(mask, last + 1) == last + stride;)
            last += stride;
        if (stride > 1 && (last - first) / stride + 1 < FEWEST_WITH_STRIDE)
            last = first;
        out += sprintf(out, "%s%u", out > list.text ? "," : "", first);
        if (last > first)
            out += sprintf(out, "-%u", last);
        if (last > first && stride > 1)
            out += sprintf(out, ":%u", stride);
    }
    return list;
}

/* CPU_MASK_BITS or more if there is none, or it is too large. */
static unsigned take_number(const char **text, const char *end)
{
    const char *start = *text;
    unsigned number = 0;
    for (; *text < end && **text >= '0' && **text <= '9' && number < CPU_MASK_BITS; ++*text)
        number = number * 10 + (unsigned)(**text - '0');
    return *text > start ? number : CPU_MASK_BITS;
}

static bool take_sign(const char **text, const char *end, char sign)
{
    const bool is_there = *text < end && **text == sign;
    *text += is_there;
    return is_there;
}

bool cpu_mask_parse(struct cpu_mask *mask, const char *text, size_t length)
{
    struct cpu_mask parsed = *mask = (struct cpu_mask){0};
    if (!length)
        return false;
    const char *end = text + length;
    do {
        const unsigned first = take_number(&text, end);
        const unsigned last = take_sign(&text, end, '-') ? take_number(&text, end) : first;
        const unsigned stride = take_sign(&text, end, ':') ? take_number(&text, end) : 1;
        if (first > last || last >= CPU_MASK_BITS || !stride || stride >= CPU_MASK_BITS)
            return false;
        for (unsigned cpu = first; cpu <= last; cpu += stride)
            cpu_mask_add(&parsed, cpu);
    } while (take_sign(&text, end, ','));
    if (text == end)
        *mask = parsed;
    return text == end;
}
