#include "analysis/time/curve.h"

#include "reader/memory.h"

void curve_add(struct curve *curve, struct stretch stretch, struct growth growth)
{
    struct curve_point last =
        curve->count ? curve->points[curve->count - 1] : (struct curve_point){0};
    if (!curve->count || last.ns < stretch.begin)
        *APPEND(curve->points, curve->count) = (struct curve_point){stretch.begin, last.so_far};
    *APPEND(curve->points, curve->count) = (struct curve_point){
        stretch.end, {last.so_far.amount + growth.amount, last.so_far.ns + growth.ns}};
}

void curve_thin(struct curve *curve)
{
    size_t kept = 0;
    for (size_t i = 0; i < curve->count; i++)
        if (i % 2 == 0 || i == curve->count - 1)
            curve->points[kept++] = curve->points[i];
    curve->count = kept;
    curve->near = 0;
}

/* The number of points at or before `ns`. */
static size_t find(struct curve *curve, uint64_t ns)
{
    size_t first = curve->near, end = curve->count;
    if (first && curve->points[first - 1].ns > ns)
        first = 0;
    else if (first < end && curve->points[first].ns > ns)
        return first;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (curve->points[middle].ns <= ns)
            first = middle + 1;
        else
            end = middle;
    }
    return curve->near = first;
}

static struct growth growth_at(struct curve *curve, uint64_t ns)
{
    size_t next = find(curve, ns);
    if (next == 0 || next == curve->count)
        return next ? curve->points[next - 1].so_far : (struct growth){0};
    const struct curve_point *before = &curve->points[next - 1], *after = before + 1;
    double passed = (double)(ns - before->ns), length = (double)(after->ns - before->ns);
    return (struct growth){
        before->so_far.amount + (after->so_far.amount - before->so_far.amount) / length * passed,
        before->so_far.ns + (after->so_far.ns - before->so_far.ns) / length * passed};
}

struct growth curve_over(struct curve *curve, struct stretch stretch)
{
    struct growth before = growth_at(curve, stretch.begin), after = growth_at(curve, stretch.end);
    return (struct growth){after.amount - before.amount, after.ns - before.ns};
}

uint64_t curve_next(struct curve *curve, uint64_t ns)
{
    size_t next = find(curve, ns);
    return next < curve->count ? curve->points[next].ns : UINT64_MAX;
}
