#include "diff/sheet.h"

#include "diff/verdicts.h"
#include "diff/words.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

struct candidate {
    size_t position;
    enum verdict verdict;
    double weight;
};

static int weightiest_first(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->verdict != right->verdict)
        return ORDER(right->verdict, left->verdict);
    return left->weight != right->weight ? ORDER(right->weight, left->weight)
                                         : ORDER(left->position, right->position);
}

/* A flag for each item, which the caller frees. */
static bool *choose(const struct diff *diff, const struct items *items, size_t budget,
                    size_t *folded)
{
    struct candidate *candidates = allocate(items->count, sizeof *candidates);
    size_t count = 0;
    *folded = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->all[i];
        if (item->change == CHANGE_NONE)
            continue;
        ++*folded;
        if (diff->options.shows_all || !item_is_too_short(diff, item))
            candidates[count++] = (struct candidate){
                i, item->verdict > VERDICT_PASSED ? item->verdict : VERDICT_PASSED,
                item_weight(diff, item)};
    }
    array_sort(candidates, count, sizeof *candidates, weightiest_first);
    bool *is_shown = allocate(items->count, sizeof *is_shown);
    for (size_t i = 0; i < count && (i < budget || diff->options.shows_all); i++) {
        for (size_t at = candidates[i].position + 1; at && !is_shown[at - 1];
             at = items->all[at - 1].parent) {
            is_shown[at - 1] = true;
            *folded -= items->all[at - 1].change != CHANGE_NONE;
        }
    }
    free(candidates);
    return is_shown;
}

static struct figure side_figure(const struct diff *diff, const struct sample *sample,
                                 struct names *notes)
{
    if (!sample->runs)
        return (struct figure){""};
    return figure_marked(sample->reading, diff_figure(diff, (double)sample->reading.value), notes);
}

static struct figure spread_figure(const struct sample *sample, struct names *notes)
{
    if (sample->count < 2 || sample->reading.value == 0)
        return (struct figure){""};
    names_add(notes, text_of("spread = the width of the range that is likely to hold the median. "
                             "A change is within it if the ranges of A and B overlap."));
    double share = (sample->high - sample->low) / fabs((double)sample->reading.value);
    return figure_format("%s%%", figure_fixed(100 * share, 1).text);
}

/* Such as "4 -> 8", or nothing if that would tell nothing new. */
static struct figure pair_figure(const struct item *item, double a, double b)
{
    if (!item->sides[SIDE_A].runs || !item->sides[SIDE_B].runs || !(fabs(a - b) >= 0.05))
        return (struct figure){""};
    return figure_format("%s -> %s", figure_calls(a).text, figure_calls(b).text);
}

static void add_cells(struct table *table, const struct diff *diff, const struct item *item,
                      struct names *notes)
{
    const struct sample *a = &item->sides[SIDE_A], *b = &item->sides[SIDE_B];
    bool is_ranked_alike = diff->sides[SIDE_A].members == diff->sides[SIDE_B].members;
    table_add_cell(table, side_figure(diff, a, notes).text);
    table_add_cell(table, side_figure(diff, b, notes).text);
    table_add_cell(table, item_difference_figure(diff, item).text);
    table_add_cell(table, item_percent_figure(item).text);
    table_add_cell(table, spread_figure(a, notes).text);
    table_add_cell(table, spread_figure(b, notes).text);
    table_add_cell(
        table, diff->quantity.kind == OF_CALLS ? "" : pair_figure(item, a->calls, b->calls).text);
    table_add_cell(table, is_ranked_alike ? pair_figure(item, a->members, b->members).text : "");
    table_add_cell(table, change_name(item->change));
    table_add_cell(table, item->verdict > VERDICT_PASSED ? verdict_name(item->verdict) : "");
}

static void add_label(struct table *table, const struct diff *diff, const struct item *item)
{
    if (item->depth) {
        table_add_row(table, path_name(&diff->dictionary, item->path), item->depth);
        return;
    }
    char *title = item_title(diff, item, SIZE_MAX);
    table_add_printable_row(table, title);
    free(title);
}

struct sheet sheet_of(const struct diff *diff, const struct items *items, size_t budget,
                      struct names *notes)
{
    static const char *const headings[] = {"A",        "B",     "B - A", "relative", "spread A",
                                           "spread B", "calls", "ranks", "change",   "gate"};
    struct sheet sheet = {.items = allocate(items->count + 1, sizeof(struct item *))};
    struct table *table = &sheet.table;
    table->title = items == &diff->work    ? "kernel or copy"
                   : diff->options.is_flat ? "by name"
                                           : "region";
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(table, headings[i], strcmp(headings[i], "calls") == 0);
    size_t folded;
    bool *is_shown = choose(diff, items, budget, &folded);
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->all[i];
        if (!is_shown[i])
            continue;
        sheet.items[table->row_count] = item;
        add_label(table, diff, item);
        if (item->change != CHANGE_NONE)
            add_cells(table, diff, item, notes);
    }
    if (folded) {
        table_add_printable_row(table, figure_format("%zu more", folded).text);
        table_mark_summary(table);
        names_add(notes, text_of(FOLDED_NOTE));
    }
    free(is_shown);
    return sheet;
}

void sheet_free(struct sheet *sheet)
{
    table_free(&sheet->table);
    free(sheet->items);
}
