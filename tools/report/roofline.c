/* The text report's tables of roofline and speed of light. */
#include "report/roofline.h"

#include "analysis/sampling/demangle.h"
#include "reader/memory.h"
#include "report/devices.h"
#include "report/labels.h"
#include "report/metrics.h"

#include <stdlib.h>

enum { USUAL_ROWS = 10, KERNEL_LABEL_WIDTH = 40, LONGEST_UNIT = 8 };

static struct text kernel_name(const struct survey *survey, const struct roofline_point *point)
{
    return demangled(names_text(&survey->dictionary.names, point->kernel->symbol));
}

static char *region_label(const struct survey *survey, const struct roofline_point *point)
{
    const struct dictionary *dictionary = &survey->dictionary;
    const uint32_t name = dictionary->paths[point->path].name;
    const uint32_t flat = map_get(&dictionary->paths_by_parent, map_pair(WHOLE_PROCESS, name));
    struct text text = dictionary->paths[flat].namesakes > 1
                           ? path_joined(dictionary, point->path)
                           : text_copy(path_name(dictionary, point->path));
    char *label = text_printable(text.length ? text : text_of("''"));
    text_free(text);
    if (point->is_sum)
        string_append(&label, "/*");
    return label;
}

char *roofline_label(const struct survey *survey, const struct roofline_point *point, size_t width)
{
    if (point->subject == SUBJECT_KERNEL) {
        const struct text name = kernel_name(survey, point);
        struct lines labels = kernel_labels(&name, 1, width);
        char *label = string_format("%s", labels.items[0]);
        lines_free(&labels);
        return label;
    }
    char *whole = point->device ? device_label(survey, point->device) : region_label(survey, point);
    char *label = shortened(whole, width);
    free(whole);
    return label;
}

static void add_labels(struct roofline_list *list, const struct page *page,
                       const struct survey *survey)
{
    if (list->points->subject != SUBJECT_KERNEL) {
        for (size_t i = 0; i < list->shown; i++)
            *APPEND(list->labels.items, list->labels.count) =
                roofline_label(survey, &list->points[i], SIZE_MAX);
        return;
    }
    struct text *names = allocate(list->shown, sizeof *names);
    for (size_t i = 0; i < list->shown; i++) {
        names[i] = kernel_name(survey, &list->points[i]);
        if (page->shows_all)
            *APPEND(list->labels.items, list->labels.count) = text_printable(names[i]);
    }
    if (!page->shows_all)
        list->labels = kernel_labels(names, list->shown, KERNEL_LABEL_WIDTH);
    free(names);
}

bool roofline_next_list(struct roofline_list *list, const struct page *page,
                        const struct survey *survey)
{
    const struct roofline *roofline = &survey->roofline;
    const size_t start = list->points ? (size_t)(list->points - roofline->points) + list->count : 0;
    lines_free(&list->labels);
    *list = (struct roofline_list){0};
    if (start == roofline->count)
        return false;
    const struct roofline_point *first = list->points = &roofline->points[start];
    while (start + list->count < roofline->count && first[list->count].subject == first->subject &&
           first[list->count].is_on_device == first->is_on_device)
        list->count++;
    const size_t budget = page_rows(page, USUAL_ROWS);
    list->shown = page->shows_all || list->count <= budget + 1 ? list->count : budget;
    list->subjects = first->subject == SUBJECT_KERNEL   ? "kernels"
                     : first->subject == SUBJECT_DEVICE ? "devices"
                     : first->is_on_device              ? "regions on devices"
                                                        : "regions";
    add_labels(list, page, survey);
    return true;
}

struct figure work_unit_per(const struct roofline_point *point, const char *divisor)
{
    struct text unit = text_start(text_of(mention(point->work_unit).text), LONGEST_UNIT);
    return figure_format("%.*s/%s", (int)unit.length, unit.bytes, divisor);
}

enum column { TIME, CORES, INTENSITY, RATE, ATTAINABLE, TRAFFIC, COMPUTE, MEMORY, BOUND, COLUMNS };

static struct reading reading_in(enum column column, const struct roofline_point *point)
{
    switch (column) {
    case INTENSITY:
        return point->intensity;
    case RATE:
        return point->compute.rate;
    case ATTAINABLE:
        return point->attainable;
    case TRAFFIC:
        return point->memory.rate;
    case COMPUTE:
        return point->compute.busiest.percent;
    case MEMORY:
        return point->memory.busiest.percent;
    case BOUND:
        return roofline_limit(point).percent;
    default:
        return reading_measured(column == TIME ? point->time_ns : point->cores);
    }
}

static struct figure figure_in(enum column column, const struct roofline_point *point,
                               struct names *notes)
{
    const struct reading reading = reading_in(column, point);
    struct figure figure;
    if (column == TIME)
        figure = figure_duration(point->time_ns);
    else if (column == CORES)
        figure = figure_format("%u", point->cores);
    else if (column == BOUND)
        figure = figure_format("%.60s", mention(roofline_limit(point).name).text);
    else if (column == COMPUTE || column == MEMORY)
        figure = figure_fixed((double)reading.value, 1);
    else if (column == INTENSITY)
        figure = figure_quantity(reading.value, text_of(""));
    else
        figure = figure_quantity(
            reading.value, text_of(column == TRAFFIC ? "B/s" : work_unit_per(point, "s").text));
    return figure_marked(reading, figure, notes);
}

static bool has_figures(enum column column, const struct roofline_list *list)
{
    for (size_t i = 0; i < list->shown; i++) {
        const struct reading reading = reading_in(column, &list->points[i]);
        if (column <= CORES ? reading.value > 0 : reading.standing != ABSENT)
            return true;
    }
    return false;
}

static void add_notes(const struct roofline_list *list, const bool *is_shown, struct names *notes)
{
    if (is_shown[COMPUTE] || is_shown[MEMORY])
        names_add(notes, text_of("%compute, %memory = of the peak of the busiest unit; bound = the "
                                 "unit that is nearest to its peak."));
    for (size_t i = 0; i < list->shown; i++) {
        const struct roofline_point *point = &list->points[i];
        const struct reading load = roofline_limit(point).percent;
        if (point->is_sum)
            names_add(notes, text_of("NAME/* = with the regions below NAME, which do the work."));
        if (point->sharers > 1 && (is_shown[COMPUTE] || is_shown[MEMORY]))
            names_add(notes, text_of("cores = of one host, whose processes get equal parts of "
                                     "their ceilings."));
        if (load.standing != ABSENT && load.value > ABOVE_ROOF_PERCENT && !point->is_on_device)
            names_add(notes, text_of("Above 100%, the counts are too high, or more cores worked, "
                                     "or the ceilings are not this CPU's; count single precision "
                                     "as flops32."));
    }
}

void write_roofline_table(const struct page *page, const struct survey *survey,
                          const struct roofline_list *list, struct names *notes)
{
    const struct figure intensity = work_unit_per(list->points, "B");
    const char *const headings[COLUMNS] = {"total",    "cores",      intensity.text,
                                           "rate",     "attainable", "traffic",
                                           "%compute", "%memory",    "bound"};
    bool is_shown[COLUMNS];
    for (enum column column = TIME; column < COLUMNS; column++)
        is_shown[column] = has_figures(column, list);
    is_shown[CORES] &= survey->roofline.ceilings != NULL;
    const struct figure title = figure_format(
        "%s of %s", is_shown[INTENSITY] ? "Roofline" : "Speed of light", list->subjects);
    struct table table = {.title = title.text};
    for (enum column column = TIME; column < COLUMNS; column++)
        table_add_column(&table, headings[column], column == ATTAINABLE || column == TRAFFIC);
    for (size_t i = 0; i < list->shown; i++) {
        table_add_printable_row(&table, list->labels.items[i]);
        for (enum column column = TIME; column < COLUMNS; column++)
            table_add_cell(&table,
                           is_shown[column] ? figure_in(column, &list->points[i], notes).text : "");
    }
    if (list->shown < list->count) {
        table_add_printable_row(&table, figure_format("%zu more", list->count - list->shown).text);
        table_mark_summary(&table);
        names_add(notes, text_of(FOLDED_NOTE));
    }
    add_notes(list, is_shown, notes);
    putc('\n', page->out);
    table_finish(&table, page);
}

void note_ceilings(const struct survey *survey, struct names *notes)
{
    const struct roofline *roofline = &survey->roofline;
    if (roofline->lacks_ceilings)
        names_add(notes, text_of("For this CPU's roofs, run 'pmtap ceilings -o FILE' on an idle "
                                 "node, and put FILE beside the recordings or give --ceilings."));
    if (roofline->ceilings)
        add_note(notes, string_format("The CPU's ceilings are from %s.", roofline->ceilings->path));
}

void write_roofline(const struct page *page, const struct survey *survey, struct names *notes)
{
    for (struct roofline_list list = {0}; roofline_next_list(&list, page, survey);)
        write_roofline_table(page, survey, &list, notes);
    note_ceilings(survey, notes);
}
