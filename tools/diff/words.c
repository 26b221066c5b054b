#include "diff/words.h"

#include "analysis/sampling/demangle.h"
#include "diff/verdicts.h"
#include "reader/memory.h"
#include "report/command.h"

#include <math.h>
#include <stdlib.h>

enum { TITLE_WIDTH = 60, LEADING_CHANGES = 3, LISTED_NAMES = 3, LISTED_LINES = 10 };
#define MOST_OF_A_CHANGE 0.7

struct figure diff_figure(const struct diff *diff, double value)
{
    return diff->quantity.kind == OF_CALLS ? figure_calls(value)
                                           : figure_quantity(value, diff->quantity.unit);
}

static const char *sign_of(double value)
{
    return value > 0 ? "+" : value < 0 ? "-" : "";
}

struct figure item_difference_figure(const struct diff *diff, const struct item *item)
{
    if (isnan(item->difference))
        return (struct figure){""};
    return figure_format("%s%s%s", item_is_estimated(item) ? "~" : "", sign_of(item->difference),
                         item->difference ? diff_figure(diff, fabs(item->difference)).text : "0");
}

struct figure item_percent_figure(const struct item *item)
{
    const char *mark = item_is_estimated(item) ? "~" : "";
    if (isnan(item->percent))
        return (struct figure){""};
    if (isinf(item->percent))
        return figure_format("%sfrom 0", mark);
    return figure_format("%s%s%s%%", mark, sign_of(item->percent),
                         figure_fixed(fabs(item->percent), 1).text);
}

char *item_title(const struct diff *diff, const struct item *item, size_t width)
{
    if (item_is_total(item))
        return string_format("%s", "total");
    struct text name = item->symbol
                           ? text_copy(demangled(names_text(&diff->dictionary.names, item->symbol)))
                           : path_joined(&diff->dictionary, item->path);
    char *printable = text_printable(name),
         *title = shortened(*printable ? printable : "''", width);
    free(printable);
    text_free(name);
    return title;
}

static bool has_one_side(const struct item *item)
{
    return item->change == CHANGE_ADDED || item->change == CHANGE_REMOVED;
}

/* The difference itself ranks sums. A ratio's counts for as much as the time that it covers. */
double item_weight(const struct diff *diff, const struct item *item)
{
    double ns = fmax(item_ns(item), 1);
    if (has_one_side(item)) {
        const struct sample *only = &item->sides[item->change == CHANGE_ADDED ? SIDE_B : SIDE_A];
        return diff->quantity.is_sum ? fabs((double)only->reading.value) : ns;
    }
    if (isnan(item->difference))
        return 0;
    return diff->quantity.is_sum ? fabs(item->difference) : ns * fmin(fabs(item->percent) / 100, 1);
}

static bool has_changed(const struct diff *diff, const struct item *item)
{
    return item->change >= CHANGE_BETTER && !item_is_too_short(diff, item);
}

static bool explains(const struct diff *diff, const struct item *child, const struct item *parent)
{
    return quantity_includes_children(&diff->quantity) && has_changed(diff, child) &&
           child->change == parent->change &&
           item_weight(diff, child) >= MOST_OF_A_CHANGE * item_weight(diff, parent);
}

static void offer_change(const struct diff *diff, const struct item *item, const struct item **best,
                         size_t most, size_t *count)
{
    size_t place = *count;
    for (; place && item_weight(diff, best[place - 1]) < item_weight(diff, item); place--)
        best[place] = best[place - 1];
    best[place] = item;
    *count += *count < most;
}

const struct item **leading_changes(const struct diff *diff, size_t most, size_t *count)
{
    const struct item **best = allocate(most + 1, sizeof(struct item *));
    const struct items *regions = &diff->regions;
    bool *is_explained = allocate(regions->count, sizeof *is_explained);
    for (size_t i = 0; i < regions->count; i++) {
        size_t parent = regions->all[i].parent;
        if (parent && explains(diff, &regions->all[i], &regions->all[parent - 1]))
            is_explained[parent - 1] = true;
    }
    *count = 0;
    for (size_t i = 0; i < regions->count; i++)
        if (has_changed(diff, &regions->all[i]) && !is_explained[i] &&
            !item_is_total(&regions->all[i]))
            offer_change(diff, &regions->all[i], best, most, count);
    for (size_t i = 0; i < diff->work.count; i++)
        if (has_changed(diff, &diff->work.all[i]))
            offer_change(diff, &diff->work.all[i], best, most, count);
    free(is_explained);
    return best;
}

char *side_described(const struct diff *diff, enum side side)
{
    const struct diff_side *about = &diff->sides[side];
    const struct run *run = about->catalog->runs;
    char *command = string_format("%s", "");
    for (struct text rest = run->recordings[0]->command; rest.length;)
        append_shell_word(&command, text_split(&rest, '\0'));
    char *brief = shortened(command, TITLE_WIDTH), *line = text_printable(text_of(about->path));
    if (about->catalog->run_count > 1)
        string_append(&line, ", %zu runs", about->catalog->run_count);
    else
        string_append(&line, ", run %s", mention(run->id).text);
    string_append(&line, ", %s%s%s",
                  (about->ranks ? figure_counted(about->ranks, "rank", "ranks")
                                : figure_counted(about->members, "process", "processes"))
                      .text,
                  *brief ? ": " : "", brief);
    free(brief);
    free(command);
    return line;
}

char *diff_legend(const struct diff *diff)
{
    const struct quantity *quantity = &diff->quantity;
    char *line = string_format("Metric: %s", mention(text_of(quantity->word)).text);
    if (diff->sides[SIDE_A].members > 1 || diff->sides[SIDE_B].members > 1)
        string_append(&line, ", %s over %s", quantity->kind == OF_MAX_TIME ? "most" : "mean",
                      diff->sides[SIDE_A].ranks ? "ranks" : "processes");
    if (diff_is_repeated(diff))
        string_append(&line, ", median over runs");
    if (quantity->better != BETTER_UNKNOWN)
        string_append(&line, "; %s is better",
                      quantity->better == BETTER_LOWER ? "lower" : "higher");
    string_append(&line, ".");
    return line;
}

void diff_limit_lines(const struct diff *diff, struct lines *lines)
{
    if (diff->options.shows_all || lines->count <= LISTED_LINES + 1)
        return;
    size_t more = lines->count - LISTED_LINES;
    while (lines->count > LISTED_LINES)
        free(lines->items[--lines->count]);
    lines_add(lines, "--all shows %zu more", more);
}

struct lines diff_mismatches(const struct diff *diff)
{
    struct lines lines = {0};
    for (size_t i = 0; i < diff->conditions.count; i++) {
        const struct mismatch *mismatch = &diff->conditions.mismatches[i];
        lines_add(&lines, "%s%s", mismatch->text,
                  diff_allows(diff, mismatch->kind) ? " (allowed)" : "");
    }
    diff_limit_lines(diff, &lines);
    return lines;
}

static struct figure sample_figure(const struct diff *diff, const struct sample *sample)
{
    return figure_format("%s%s", sample->reading.standing == ESTIMATED ? "~" : "",
                         diff_figure(diff, (double)sample->reading.value).text);
}

char *item_change_described(const struct diff *diff, const struct item *item)
{
    char *title = item_title(diff, item, TITLE_WIDTH);
    char *line = string_format("%s%s%s", item->symbol ? category_name(item->category) : "",
                               item->symbol ? " " : "", title);
    free(title);
    if (has_one_side(item)) {
        string_append(&line, " is only in %s", item->change == CHANGE_ADDED ? "B" : "A");
    } else if (item->change == CHANGE_ABSENT) {
        const struct sample *a = &item->sides[SIDE_A], *b = &item->sides[SIDE_B];
        char *reason = text_printable((b->count ? a : b)->reading.reason);
        string_append(&line, " has no value in %s (%s)",
                      a->count   ? "B"
                      : b->count ? "A"
                                 : "A or B",
                      reason);
        free(reason);
    } else {
        string_append(&line, " went from %s to %s (%s, %s)",
                      sample_figure(diff, &item->sides[SIDE_A]).text,
                      sample_figure(diff, &item->sides[SIDE_B]).text,
                      item_percent_figure(item).text, change_name(item->change));
    }
    return line;
}

static void add_change(struct lines *lines, const struct diff *diff, const struct item *item)
{
    char *line = item_change_described(diff, item);
    lines_add(lines, "%s.", line);
    free(line);
}

/* What is below such a region goes without saying. */
static void add_one_sided(struct lines *lines, const struct diff *diff, const struct items *items,
                          enum change change, const char *heading)
{
    char *list = NULL;
    size_t count = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->all[i];
        if (item->change != change || item_is_too_short(diff, item) ||
            (item->parent && items->all[item->parent - 1].change == change) ||
            ++count > LISTED_NAMES)
            continue;
        char *title = item_title(diff, item, TITLE_WIDTH);
        string_append(&list, "%s%s", list ? ", " : "", title);
        free(title);
    }
    if (count > LISTED_NAMES)
        string_append(&list, " and %zu more", count - LISTED_NAMES);
    if (list)
        lines_add(lines, "%s: %s.", heading, list);
    free(list);
}

struct lines diff_findings(const struct diff *diff)
{
    struct lines lines = {0};
    const struct item *total = diff_total(diff);
    if (total && !isnan(total->difference))
        add_change(&lines, diff, total);
    size_t count;
    const struct item **leading = leading_changes(diff, LEADING_CHANGES, &count);
    for (size_t i = 0; i < count; i++)
        add_change(&lines, diff, leading[i]);
    free(leading);
    add_one_sided(&lines, diff, &diff->regions, CHANGE_ADDED, "Added regions");
    add_one_sided(&lines, diff, &diff->regions, CHANGE_REMOVED, "Removed regions");
    add_one_sided(&lines, diff, &diff->work, CHANGE_ADDED, "Added on devices");
    add_one_sided(&lines, diff, &diff->work, CHANGE_REMOVED, "Removed on devices");
    return lines;
}
