/* What "Look here first" says of the limits of arithmetic and memory. */
#include "report/roofline.h"

#include <stdlib.h>

#define HOT_SHARE 0.1    /* of the run, or of the time of all kernels */
#define BOUND_PERCENT 50 /* below it, something else is the limit */

enum { NAME_WIDTH = 56 };

static struct figure percent_figure(struct reading percent)
{
    return figure_format("%s%s%%", percent.standing == ESTIMATED ? "~" : "",
                         figure_fixed((double)percent.value, percent.value < 9.5).text);
}

static void append_share(char **line, const struct roofline_point *point, struct unit_load limit)
{
    const struct roofline_side *side =
        point->bound == BOUND_COMPUTE ? &point->compute : &point->memory;
    const struct figure percent = percent_figure(limit.percent);
    if (!text_equal(limit.name, side->roof) || side->peak.standing == ABSENT) {
        string_append(line, "%s is at %s of its peak", mention(limit.name).text, percent.text);
        return;
    }
    const struct figure unit =
        point->bound == BOUND_COMPUTE ? work_unit_per(point, "s") : figure_format("%s", "B/s");
    string_append(line, "%s%s is %s of the %s roof", side->rate.standing == ESTIMATED ? "~" : "",
                  figure_quantity(side->rate.value, text_of(unit.text)).text, percent.text,
                  mention(limit.name).text);
    if (point->intensity.standing != ABSENT)
        string_append(line, ", at %s %s", figure_quantity(point->intensity.value, text_of("")).text,
                      work_unit_per(point, "B").text);
}

static void append_cause(char **line, const struct roofline_point *point)
{
    const struct unit_load idlest = point->idlest;
    if (idlest.percent.standing != ABSENT && idlest.percent.value < BOUND_PERCENT)
        string_append(line, "; %s is only %s", mention(idlest.name).text,
                      percent_figure(idlest.percent).text);
    else
        string_append(line, "; look for %s",
                      point->is_on_device ? "latency or too little work"
                                          : "scalar code or latency");
}

static void add_finding(const struct survey *survey, const struct roofline_point *point,
                        struct lines *found)
{
    const struct unit_load limit = roofline_limit(point);
    if (limit.percent.standing == ABSENT || limit.percent.value > ABOVE_ROOF_PERCENT)
        return;
    const bool is_bound = limit.percent.value >= BOUND_PERCENT;
    char *line = roofline_label(survey, point, NAME_WIDTH);
    if (point->is_in_cache)
        string_append(&line, " works in cache: ");
    else if (is_bound)
        string_append(&line, " is bound by %s: ", roofline_bound_name(point->bound));
    else
        string_append(&line, " is below its roofs: ");
    append_share(&line, point, limit);
    if (!is_bound && !point->is_in_cache)
        append_cause(&line, point);
    lines_add(found, "%s.", line);
    free(line);
}

/* Null unless it takes `least_ns`. */
static const struct roofline_point *longest(const struct roofline *roofline,
                                            enum roofline_subject subject, bool is_on_device,
                                            double least_ns)
{
    for (size_t i = 0; i < roofline->count; i++) {
        const struct roofline_point *point = &roofline->points[i];
        if (point->subject == subject && point->is_on_device == is_on_device && !point->is_sum)
            return point->time_ns >= least_ns ? point : NULL;
    }
    return NULL;
}

void find_roofline_findings(const struct survey *survey, double run_ns, struct lines *found)
{
    const struct roofline *roofline = &survey->roofline;
    const struct fleet *fleet = &survey->fleet;
    double kernel_ns = 0;
    for (size_t i = 0; i < fleet->work.count; i++)
        if (work_class_of(fleet->work.items[i].category) == KERNELS)
            kernel_ns += (double)fleet->work.items[i].time_ns / fleet->working_members;
    const struct roofline_point *on_cpu =
        longest(roofline, SUBJECT_REGION, false, HOT_SHARE * run_ns);
    const struct roofline_point *on_device =
        longest(roofline, SUBJECT_KERNEL, true, HOT_SHARE * kernel_ns);
    if (!on_device)
        on_device = longest(roofline, SUBJECT_REGION, true, HOT_SHARE * run_ns);
    if (on_cpu)
        add_finding(survey, on_cpu, found);
    if (on_device)
        add_finding(survey, on_device, found);
}
