#include "report/figures.h"

#include "reader/memory.h"
#include "report/page.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { LONGEST_UNIT = 12 };

struct figure figure_format(const char *format, ...)
{
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

struct figure figure_fixed(double value, int decimals)
{
    double step = pow(10, -decimals);
    if (value > 0 && value <= step / 2)
        return figure_format("<%.*f", decimals, step);
    return value < 1e9 ? figure_format("%.*f", decimals, value) : figure_format("%.2e", value);
}

static struct figure three_digits(double value)
{
    double size = fabs(value);
    if (size < 1 || size >= 1e6)
        return figure_format("%.3g", value);
    return figure_format("%.*f", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value);
}

struct figure figure_duration(double ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    if (ns < 999.5)
        return figure_format("%.3g ns", ns);
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && ns / units[unit].ns >= 999.5)
        unit++;
    return figure_format("%s %s", three_digits(ns / units[unit].ns).text, units[unit].name);
}

/* "kB" and "GB/s", but "k MHz": only a plain symbol takes a prefix. */
static bool takes_prefix(struct text unit)
{
    struct text symbol = text_split(&unit, '/');
    return symbol.length <= 1 || text_is(symbol, "Hz") || text_is(symbol, "FLOP");
}

struct figure figure_quantity(long double value, struct text unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    if (!(fabsl(value) <= DBL_MAX))
        return figure_format("%s", "-");
    if (text_is(unit, "ns") && value >= 0)
        return figure_duration((double)value);
    if (text_is(unit, "%") && value > 0 && value < 999.5 && value != rintl(value))
        return figure_format("%s %%", figure_fixed((double)value, 1).text);
    double scaled = (double)value;
    bool is_exact = scaled == rint(scaled) && fabs(scaled) < (unit.length ? 1e3 : 1e5);
    size_t prefix = 0;
    for (; !is_exact && fabs(scaled) >= 999.5 && fabsl(value) < 999.5e18; prefix++)
        scaled /= 1000;
    prefix = prefix < COUNT_OF(prefixes) ? prefix : COUNT_OF(prefixes) - 1;
    struct mention shown =
        unit.length ? mention(text_start(unit, LONGEST_UNIT)) : (struct mention){""};
    struct text name = text_start(text_of(shown.text), LONGEST_UNIT);
    return figure_format("%s%s%s%s%.*s",
                         (is_exact ? figure_format("%.0f", scaled) : three_digits(scaled)).text,
                         prefix || name.length ? " " : "", prefixes[prefix],
                         prefix && !takes_prefix(name) ? " " : "", (int)name.length, name.bytes);
}

struct figure figure_calls(double calls)
{
    if (calls >= 1e10)
        return figure_quantity(calls, text_of(""));
    return figure_fixed(calls, calls < 1000 && calls != rint(calls));
}

struct figure figure_counted(uint64_t count, const char *one, const char *many)
{
    return figure_format("%" PRIu64 " %s", count, count == 1 ? one : many);
}

struct figure figure_member(struct member member)
{
    return member.rank == NO_RANK ? figure_format("pid %u", member.pid)
                                  : figure_format("rank %d", member.rank);
}
