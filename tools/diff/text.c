#include "diff/forms.h"
#include "diff/sheet.h"
#include "diff/words.h"
#include "report/sections.h"

#include <stdlib.h>

enum { USUAL_REGIONS = 25, USUAL_WORK = 15 };

/* Frees the lines. Without a heading, the first line is one. */
static void write_list(const struct page *page, const char *heading, struct lines lines)
{
    if (lines.count)
        fprintf(page->out, "\n%s%s", heading ? heading : "", heading ? "\n" : "");
    for (size_t i = 0; i < lines.count; i++)
        page_say(page, 4, "%s%s", heading || i ? "  " : "", lines.items[i]);
    lines_free(&lines);
}

static void write_sheet(const struct page *page, struct sheet sheet, bool has_gap)
{
    if (has_gap && sheet.table.row_count)
        putc('\n', page->out);
    table_finish(&sheet.table, page);
    sheet_free(&sheet);
}

void diff_text(FILE *out, const struct diff *diff)
{
    struct page page = page_on(out);
    page.shows_all = diff->options.shows_all;
    for (enum side side = SIDE_A; side < SIDES; side++) {
        char *line = side_described(diff, side);
        page_say(&page, 3, "%s  %s", side_name(side), line);
        free(line);
    }
    write_warning_lines(&page, &diff->warnings);
    write_list(&page, "Not comparable:", diff_mismatches(diff));
    write_list(&page, "What changed:", diff_findings(diff));

    char *legend = diff_legend(diff);
    putc('\n', out);
    page_say(&page, 0, "%s", legend);
    free(legend);
    struct names notes = {0};
    write_sheet(&page, sheet_of(diff, &diff->regions, USUAL_REGIONS, &notes), false);
    write_sheet(&page, sheet_of(diff, &diff->work, USUAL_WORK, &notes), true);
    if (!diff_is_repeated(diff))
        names_add(&notes, text_of("One run each cannot tell a change from noise: repeat them, and "
                                  "add --run all."));
    if (notes.count)
        putc('\n', out);
    for (size_t i = 0; i < notes.count; i++)
        page_say(&page, 2, "%s", notes.texts[i].bytes);
    names_free(&notes);
    write_list(&page, NULL, diff_gate_lines(diff));
}
