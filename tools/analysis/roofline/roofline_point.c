#include "analysis/roofline/roofline_point.h"

#include "formula.h"

#include <math.h>

/* A unit that is this busy is a limit, whatever the unknown ones do. */
#define SATURATED_PERCENT 70

const char *roofline_bound_name(enum roofline_bound bound)
{
    return bound == BOUND_COMPUTE ? "compute" : bound == BOUND_MEMORY ? "memory" : NULL;
}

static bool has_value(struct reading reading)
{
    return reading.standing != ABSENT;
}

struct reading reading_derived(long double value, struct reading first, struct reading second)
{
    struct reading result = second.standing > first.standing ? second : first;
    result.value = value;
    if (has_value(result) && !isfinite((double)value))
        return reading_absent("it is too large to hold");
    return result;
}

static struct reading checked_rate(struct reading rate)
{
    return has_value(rate) && rate.value < 0 ? reading_absent("its count is negative") : rate;
}

static struct reading checked_peak(struct reading peak)
{
    return has_value(peak) && peak.value <= 0 ? reading_absent("its peak is not above zero") : peak;
}

static struct reading percent_of_peak(const struct roofline_side *side)
{
    long double percent = side->peak.value > 0 ? 100 * side->rate.value / side->peak.value : 0;
    return reading_derived(percent, side->rate, side->peak);
}

static struct roofline_side empty_side(const char *reason)
{
    struct reading absent = reading_absent(reason);
    return (struct roofline_side){absent, absent, text_of(""), {absent, text_of("")}};
}

struct roofline_point point_start(enum roofline_subject subject, bool is_on_device)
{
    return (struct roofline_point){
        .subject = subject,
        .is_on_device = is_on_device,
        .work_unit = text_of("FLOP"),
        .compute = empty_side(is_on_device ? "no group counted its operations"
                                           : "neither the program nor a group counted its flops"),
        .memory = empty_side(is_on_device ? "no group counted its bytes"
                                          : "neither the program nor a group counted its bytes"),
        .intensity = reading_absent(""),
        .idlest = {reading_absent(""), text_of("")},
    };
}

struct formula_source {
    const struct dictionary *dictionary;
    formula_finder *find;
    const void *subject;
};

static enum formula_role role_of(const struct dictionary *dictionary, const struct formula *formula)
{
    struct text word = names_text(&dictionary->names, formula->role);
    return formula_role_named(word.bytes, word.length);
}

static struct roofline_side side_from(const struct formula_source *source,
                                      const struct formula *formula, struct reading rate)
{
    struct roofline_side side = empty_side("its group gives no peak");
    side.rate = checked_rate(rate);
    side.roof =
        names_text(&source->dictionary->names, formula->roof ? formula->roof : formula->name);
    struct formula peak = *formula;
    peak.text = formula->peak;
    if (formula->peak && source->find(source->subject, source->dictionary, &peak, &side.peak))
        side.peak = checked_peak(side.peak);
    return side;
}

/* By the share of the peak if both have one, and otherwise by the rate. */
static bool outweighs(const struct roofline_side *side, const struct roofline_side *other)
{
    if (!has_value(side->rate) || !has_value(other->rate))
        return has_value(side->rate) || (!has_value(other->rate) && !other->roof.length);
    struct reading load = percent_of_peak(side), other_load = percent_of_peak(other);
    return has_value(load) && has_value(other_load) ? load.value > other_load.value
                                                    : side->rate.value > other->rate.value;
}

static bool offer_rate(struct roofline_side *side, struct roofline_side offer)
{
    if (!outweighs(&offer, side))
        return false;
    offer.busiest = side->busiest;
    *side = offer;
    return true;
}

/* `sign` is 1 to keep the highest, and -1 for the lowest. */
static void offer_load(struct unit_load *kept, struct unit_load offer, int sign)
{
    if (has_value(kept->percent)
            ? has_value(offer.percent) && sign * offer.percent.value > sign * kept->percent.value
            : has_value(offer.percent) || !kept->name.length)
        *kept = offer;
}

static struct text without_per_second(struct text unit)
{
    if (unit.length > 2 && text_is((struct text){unit.bytes + unit.length - 2, 2}, "/s"))
        return (struct text){unit.bytes, unit.length - 2};
    return text_of("FLOP");
}

static void take_formula(struct roofline_point *point, const struct formula_source *source,
                         const struct formula *formula, enum formula_role role)
{
    const struct names *names = &source->dictionary->names;
    struct reading reading;
    if (!source->find(source->subject, source->dictionary, formula, &reading))
        return;
    const struct unit_load load = {reading, names_text(names, formula->name)};
    switch (role) {
    case ROLE_WORK:
        if (offer_rate(&point->compute, side_from(source, formula, reading)))
            point->work_unit = without_per_second(names_text(names, formula->unit));
        break;
    case ROLE_TRAFFIC:
        offer_rate(&point->memory, side_from(source, formula, reading));
        break;
    case ROLE_PARTIAL_TRAFFIC:
        reading = reading_doubted(reading, "its counters see only a part of the traffic");
        if (!has_value(point->memory.rate))
            offer_rate(&point->memory, side_from(source, formula, reading));
        break;
    case ROLE_INTENSITY:
        if (text_equal(names_text(names, formula->roof), point->compute.roof))
            point->intensity = checked_rate(reading);
        break;
    case ROLE_COMPUTE_LOAD:
        offer_load(&point->compute.busiest, load, 1);
        break;
    case ROLE_MEMORY_LOAD:
        offer_load(&point->memory.busiest, load, 1);
        break;
    default:
        offer_load(&point->idlest, load, -1);
    }
}

/* Role by role, because a partial traffic gives way to a whole one, and an intensity goes with the
 * work that was chosen. */
void point_take_formulas(struct roofline_point *point, const struct dictionary *dictionary,
                         formula_finder *find, const void *subject)
{
    const struct formula_source source = {dictionary, find, subject};
    for (enum formula_role role = ROLE_WORK; role <= ROLE_LOAD; role++)
        for (size_t i = 0; i < dictionary->formula_count; i++)
            if (dictionary->formulas[i].role &&
                role_of(dictionary, &dictionary->formulas[i]) == role)
                take_formula(point, &source, &dictionary->formulas[i], role);
}

struct reading roofline_ceiling(const struct ceilings *ceilings, const struct roofline_point *point,
                                enum ceiling kind)
{
    if (!ceilings)
        return reading_absent(NO_CEILINGS_REASON);
    struct ceiling_value ceiling = ceilings_at(ceilings, kind, point->cores);
    if (ceiling.value <= 0)
        return reading_absent(ceiling.reason);
    return reading_doubted(
        reading_measured(ceiling.value / point->sharers),
        ceiling.is_estimated ? "its ceiling is scaled from another number of cores" : NULL);
}

static bool is_above(const struct roofline_side *side)
{
    return has_value(side->rate) && has_value(side->peak) &&
           100 * side->rate.value > ABOVE_ROOF_PERCENT * side->peak.value;
}

static void take_cache(struct roofline_point *point, const struct ceilings *ceilings)
{
    struct roofline_side *side = &point->memory;
    for (enum ceiling kind = CEILING_L3; kind >= CEILING_L1 && is_above(side); kind--) {
        struct reading peak = roofline_ceiling(ceilings, point, kind);
        if (!has_value(peak) || peak.value <= side->peak.value)
            continue;
        side->peak = reading_doubted(peak, "its bytes come faster than memory gives them, so its "
                                           "roof is the slowest cache that could");
        side->roof = text_of(ceiling_name(kind));
        point->is_in_cache = true;
    }
}

void point_take_ceilings(struct roofline_point *point, const struct ceilings *ceilings,
                         bool may_be_cached, const char *doubt)
{
    struct roofline_side *compute = &point->compute, *memory = &point->memory;
    if (!has_value(compute->peak)) {
        bool is_single = text_is(compute->roof, "FP32");
        bool is_double = text_is(compute->roof, "FP64") || !compute->roof.length;
        compute->peak =
            text_is(point->work_unit, "FLOP")
                ? roofline_ceiling(ceilings, point, is_single ? CEILING_SINGLE : CEILING_DOUBLE)
                : compute->peak;
        if (!is_single && !is_double)
            compute->peak =
                reading_doubted(compute->peak, "its precision is unknown, and taken to be double");
    }
    if (!has_value(memory->peak)) {
        memory->peak = roofline_ceiling(ceilings, point, CEILING_MEMORY);
        if (may_be_cached)
            take_cache(point, ceilings);
    }
    compute->peak = reading_doubted(compute->peak, doubt);
    memory->peak = reading_doubted(memory->peak, doubt);
}

static void settle_side(struct roofline_side *side)
{
    side->rate = checked_rate(side->rate);
    offer_load(&side->busiest, (struct unit_load){percent_of_peak(side), side->roof}, 1);
}

static void settle_intensity(struct roofline_point *point)
{
    const struct reading work = point->compute.rate, traffic = point->memory.rate;
    const struct reading peak = point->compute.peak, bandwidth = point->memory.peak;
    if (has_value(work) && has_value(traffic) && traffic.value == 0) {
        point->intensity = reading_absent("it moves no bytes");
        point->attainable = reading_derived(peak.value, peak, traffic);
        return;
    }
    if (!has_value(point->intensity))
        point->intensity =
            reading_derived(traffic.value > 0 ? work.value / traffic.value : 0, work, traffic);
    struct reading slope =
        reading_derived(point->intensity.value * bandwidth.value, point->intensity, bandwidth);
    point->attainable = reading_derived(fminl(slope.value, peak.value), slope, peak);
}

static enum roofline_bound bound_of(struct reading compute, struct reading memory)
{
    long double least = has_value(compute) && has_value(memory) ? 0 : SATURATED_PERCENT;
    long double of_compute = has_value(compute) ? compute.value : 0;
    long double of_memory = has_value(memory) ? memory.value : 0;
    if (fmaxl(of_compute, of_memory) <= least)
        return BOUND_UNKNOWN;
    return of_compute > of_memory ? BOUND_COMPUTE : BOUND_MEMORY;
}

bool point_settle(struct roofline_point *point)
{
    settle_side(&point->compute);
    settle_side(&point->memory);
    settle_intensity(point);
    const struct reading compute = point->compute.busiest.percent;
    const struct reading memory = point->memory.busiest.percent;
    point->bound = bound_of(compute, memory);
    return has_value(compute) || has_value(memory) || has_value(point->intensity);
}

struct unit_load roofline_limit(const struct roofline_point *point)
{
    const struct unit_load compute = point->compute.busiest, memory = point->memory.busiest;
    if (point->bound != BOUND_UNKNOWN)
        return point->bound == BOUND_COMPUTE ? compute : memory;
    struct reading unknown = !has_value(compute.percent)  ? compute.percent
                             : !has_value(memory.percent) ? memory.percent
                                                          : reading_absent("it does no work");
    return (struct unit_load){unknown, text_of("")};
}
