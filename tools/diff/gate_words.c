/* What a gate decided, and why. */
#include "diff/verdicts.h"
#include "diff/words.h"
#include "reader/memory.h"

#include <stdlib.h>

/* Returns the obstacles that it met, as bits. */
static unsigned add_verdicts(struct lines *lines, const struct diff *diff,
                             const struct items *items, enum verdict verdict)
{
    unsigned obstacles = 0;
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->all[i];
        if (item->verdict != verdict)
            continue;
        char *line = item_change_described(diff, item);
        lines_add(lines, "%s: %s%s", verdict_name(verdict), line,
                  item->obstacle == OBSTACLE_RANKS       ? ", but on another number of ranks"
                  : item->obstacle == OBSTACLE_ESTIMATED ? ", but only by an estimate"
                                                         : "");
        free(line);
        obstacles |= 1u << item->obstacle;
    }
    return obstacles;
}

static char *gate_summary(const struct diff *diff, bool is_comparable)
{
    const size_t *counts = diff->verdicts;
    size_t all = counts[VERDICT_PASSED] + counts[VERDICT_UNDECIDED] + counts[VERDICT_REGRESSED];
    struct figure rows = figure_counted(all, "row", "rows");
    double limit = diff->options.limit_percent;
    if (!is_comparable)
        return string_format("%s", "Gate undecided: the runs are not comparable");
    if (diff->verdict == VERDICT_REGRESSED)
        return string_format("Gate failed: worse by over %g%% in %zu of %s", limit,
                             counts[VERDICT_REGRESSED], rows.text);
    if (diff->verdict == VERDICT_PASSED)
        return string_format("Gate passed: no regression over %g%% in %s", limit, rows.text);
    if (all)
        return string_format("Gate undecided: %zu of %s cannot be judged",
                             counts[VERDICT_UNDECIDED], rows.text);
    return string_format("Gate undecided: no row has a value on both sides%s",
                         diff->options.min_ns ? " and reaches --min-time" : "");
}

static void add_advice(struct lines *lines, unsigned obstacles)
{
    char *list = NULL;
    for (enum obstacle obstacle = 0; allowable_names[obstacle]; obstacle++)
        if (obstacles >> obstacle & 1)
            string_append(&list, "%s%s", list ? "," : "", allowable_names[obstacle]);
    if (list && !(obstacles >> OBSTACLE_SAME_RUN & 1))
        lines_add(lines, "If that is intended, add --allow %s", list);
    free(list);
}

struct lines diff_gate_lines(const struct diff *diff)
{
    struct lines lines = {0};
    if (!diff->options.has_gate)
        return lines;
    unsigned obstacles = 0;
    for (size_t i = 0; i < diff->conditions.count; i++)
        obstacles |= 1u << diff->conditions.mismatches[i].kind & ~diff->options.allowed;
    *APPEND(lines.items, lines.count) = gate_summary(diff, !obstacles);
    for (size_t i = 0; i < diff->conditions.count; i++)
        if (!diff_allows(diff, diff->conditions.mismatches[i].kind))
            lines_add(&lines, "%s", diff->conditions.mismatches[i].text);
    if (!obstacles) {
        add_verdicts(&lines, diff, &diff->regions, VERDICT_REGRESSED);
        add_verdicts(&lines, diff, &diff->work, VERDICT_REGRESSED);
        obstacles |= add_verdicts(&lines, diff, &diff->regions, VERDICT_UNDECIDED);
        obstacles |= add_verdicts(&lines, diff, &diff->work, VERDICT_UNDECIDED);
    }
    diff_limit_lines(diff, &lines);
    if (diff->verdict == VERDICT_UNDECIDED)
        add_advice(&lines, obstacles);
    return lines;
}
