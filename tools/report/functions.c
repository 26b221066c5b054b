/* The text report's hot functions. */
#include "report/functions.h"

#include "analysis/sampling/symbols.h"
#include "reader/memory.h"
#include "report/calls.h"
#include "report/figures.h"
#include "report/metrics.h"
#include "report/regions.h"
#include "report/table.h"

#include <stdlib.h>

enum { USUAL_FUNCTIONS = 10, BRIEF_FUNCTIONS = 5, USUAL_REGIONS = 6, FUNCTIONS_OF_REGION = 3 };
enum { MODULE_WIDTH = 24, NAME_ROOM = 48 };

/* Fewer say too little of where the time goes. */
enum { TELLING_SAMPLES = 20 };

struct function_sheet {
    const struct page *page;
    const struct survey *survey;
    struct names *notes;
    struct table table;
};

static void start_table(struct function_sheet *sheet, const char *title)
{
    static const char *const headings[] = {"samples", "CPU time", "%self", "%total", "module"};
    sheet->table = (struct table){title, .label_room = NAME_ROOM};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&sheet->table, headings[i], i == 0 || i + 1 == COUNT_OF(headings));
}

static void add_share(struct function_sheet *sheet, struct weight weight)
{
    table_add_cell(&sheet->table,
                   share_figure((double)weight.ns, (double)sheet->survey->sampling.all.ns).text);
}

static void add_row(struct function_sheet *sheet, struct text label, size_t depth,
                    struct weight self)
{
    table_add_row(&sheet->table, label, depth);
    table_add_cell(&sheet->table, figure_calls((double)self.samples).text);
    table_add_cell(&sheet->table,
                   self.ns ? figure_format("~%s", figure_duration((double)self.ns).text).text : "");
    add_share(sheet, self);
}

static void add_function(struct function_sheet *sheet, const struct hot_function *hot, size_t depth)
{
    struct function function = function_of(hot->function);
    add_row(sheet, function.name, depth, hot->self);
    add_share(sheet, hot->total);
    if (function.is_stripped)
        names_add(sheet->notes, text_of("FILE+0x... = a function without a symbol; the file's "
                                        "debug package would name it."));
    char *module = text_printable(module_name(function.module));
    char *shown = shortened(module, sheet->page->shows_all ? SIZE_MAX : MODULE_WIDTH);
    table_add_cell(&sheet->table, shown);
    free(shown);
    free(module);
}

static void add_rest(struct function_sheet *sheet, size_t count, size_t depth, struct weight rest)
{
    if (!count)
        return;
    add_row(sheet, text_of(figure_format("%zu more", count).text), depth, rest);
    table_mark_summary(&sheet->table);
    names_add(sheet->notes, text_of(FOLDED_NOTE));
}

/* Functions that only call others are left to --all. */
static void add_functions(struct function_sheet *sheet, const struct hot_group *group, size_t depth,
                          size_t limit)
{
    size_t busy = 0;
    while (busy < group->count && group->functions[busy].self.samples)
        busy++;
    size_t shown = sheet->page->shows_all ? group->count : busy <= limit + 1 ? busy : limit;
    struct weight rest = {0};
    for (size_t i = 0; i < group->count; i++) {
        if (i < shown)
            add_function(sheet, &group->functions[i], depth);
        else
            weight_add(&rest, group->functions[i].self);
    }
    add_rest(sheet, capped_difference(busy, shown), depth, rest);
}

/* One region that holds the whole program divides nothing. */
static bool is_divided(const struct hot_groups *groups)
{
    size_t regions = 0;
    for (size_t i = 0; i < groups->count; i++)
        regions += groups->items[i].path != WHOLE_PROCESS;
    return regions > 1;
}

static void write_by_region(struct function_sheet *sheet, bool is_flat)
{
    const struct dictionary *dictionary = &sheet->survey->dictionary;
    struct hot_groups groups =
        hot_groups_of(&sheet->survey->sampling, dictionary, is_flat ? HOT_BY_NAME : HOT_BY_PATH);
    size_t shown =
        sheet->page->shows_all || groups.count <= USUAL_REGIONS + 1 ? groups.count : USUAL_REGIONS;
    if (is_divided(&groups)) {
        start_table(sheet, "functions by region (self)");
        struct weight rest = {0};
        for (size_t i = shown; i < groups.count; i++)
            weight_add(&rest, groups.items[i].weight);
        for (const struct hot_group *group = groups.items; group < groups.items + shown; group++) {
            struct text path = path_joined(dictionary, group->path);
            add_row(sheet, group->path == WHOLE_PROCESS ? text_of(OUTSIDE_REGIONS) : path, 0,
                    group->weight);
            text_free(path);
            add_functions(sheet, group, 1, FUNCTIONS_OF_REGION);
        }
        add_rest(sheet, groups.count - shown, 0, rest);
        putc('\n', sheet->page->out);
        table_finish(&sheet->table, sheet->page);
    }
    hot_groups_free(&groups);
}

static void write_legend(const struct page *page, const struct survey *survey)
{
    const struct sampling *sampling = &survey->sampling;
    char *line = string_format("%s of ~%s of user CPU time, over all threads%s.",
                               figure_counted(sampling->all.samples, "sample", "samples").text,
                               figure_duration((double)sampling->all.ns).text,
                               survey->ranks > 1         ? " and ranks"
                               : sampling->processes > 1 ? " and processes"
                                                         : "");
    if (sampling->lost)
        string_append(&line, " %s lost.",
                      figure_counted(sampling->lost, "more was", "more were").text);
    string_append(&line, " %%total includes what a function calls");
    if (sampling->cut)
        string_append(&line, ", and is too low for the outer callers of %s cut short",
                      figure_counted(sampling->cut, "stack that was", "stacks that were").text);
    page_say(page, 0, "%s.", line);
    free(line);
}

void write_function_tables(const struct page *page, const struct survey *survey, bool is_flat,
                           struct names *notes)
{
    const struct sampling *sampling = &survey->sampling;
    if (!sampling->processes)
        return;
    putc('\n', page->out);
    char *absence = sampling_absence(sampling, &survey->dictionary, survey->wanted & WANT_SAMPLES);
    if (absence) {
        page_say(page, 2, "No hot functions: %s.", absence);
        free(absence);
        return;
    }
    write_legend(page, survey);
    struct function_sheet sheet = {page, survey, .notes = notes};
    struct hot_groups all = hot_groups_of(sampling, &survey->dictionary, HOT_IN_ALL);
    start_table(&sheet, "function");
    add_functions(&sheet, all.items, 0,
                  page_rows(page, page->is_brief ? BRIEF_FUNCTIONS : USUAL_FUNCTIONS));
    table_finish(&sheet.table, page);
    hot_groups_free(&all);
    if (!page->is_brief)
        write_by_region(&sheet, is_flat);
}

void find_hot_function(const struct survey *survey, struct lines *found)
{
    const struct sampling *sampling = &survey->sampling;
    if (sampling->all.samples < TELLING_SAMPLES || !sampling->all.ns)
        return;
    struct hot_groups all = hot_groups_of(sampling, &survey->dictionary, HOT_IN_ALL);
    const struct hot_function *hottest = all.items->functions;
    lines_add(found, "The hottest function is %s: ~%s, %.0f%% of the sampled CPU time.",
              mention(function_of(hottest->function).name).text,
              figure_duration((double)hottest->self.ns).text,
              100 * (double)hottest->self.ns / (double)sampling->all.ns);
    hot_groups_free(&all);
}
