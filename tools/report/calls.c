/* The text report's table of each library's calls. */
#include "report/calls.h"

#include "analysis/messages/library_calls.h"
#include "reader/memory.h"
#include "report/metrics.h"
#include "report/regions.h"

#include <stdlib.h>

enum { USUAL_CALLS = 8, BRIEF_CALLS = 4 };

struct call_sheet {
    const struct survey *survey;
    const struct library_calls *calls;
    struct region_view view;
    struct table table;
    bool shows_waiting, shows_callers;
};

static struct figure sum_figure(const struct call_sheet *sheet, struct figure figure)
{
    return figure_marked(reading_doubted(reading_measured(0), sheet->calls->doubt), figure,
                         sheet->view.notes);
}

static struct figure bytes_figure(const struct call_sheet *sheet, uint64_t bytes)
{
    if (!bytes)
        return (struct figure){""};
    return sum_figure(sheet,
                      figure_quantity((long double)bytes / sheet->calls->members, text_of("B")));
}

static struct figure waiting_figure(const struct call_sheet *sheet, uint64_t ns, bool is_sum)
{
    struct reading waiting = waiting_reading(&sheet->survey->communication, ns);
    if (!sheet->shows_waiting || (waiting.standing != ABSENT && !ns && !is_sum))
        return (struct figure){""};
    return figure_marked(waiting, time_figure(&sheet->view, (double)ns / sheet->calls->members),
                         sheet->view.notes);
}

/* Empty without a flat profile. */
static struct figure longest_figure(const struct call_sheet *sheet, uint32_t name)
{
    const struct survey *survey = sheet->survey;
    uint32_t path = map_get(&survey->dictionary.paths_by_parent, map_pair(WHOLE_PROCESS, name));
    const struct row *row = path ? totals_find(&survey->flat.sums, path) : NULL;
    if (!row || sheet->calls->members < 2)
        return (struct figure){""};
    const struct extremes *self = &survey->flat.spreads[row - survey->flat.sums.rows].self;
    return extreme_figure(&sheet->view, self->most_ns, self->most_at);
}

/* A sum of several calls has no name. */
static void add_call(struct call_sheet *sheet, const struct library_call *call, struct text label)
{
    struct table *table = &sheet->table;
    double members = sheet->calls->members, mean_ns = (double)call->time_ns / members;
    table_add_row(table, label, 0);
    table_add_cell(table, sum_figure(sheet, figure_calls((double)call->calls / members)).text);
    table_add_cell(table, sum_figure(sheet, time_figure(&sheet->view, mean_ns)).text);
    table_add_cell(table, share_figure(mean_ns, sheet->view.run_ns).text);
    table_add_cell(table, longest_figure(sheet, call->name).text);
    table_add_cell(table, waiting_figure(sheet, call->waiting_ns, !call->name).text);
    table_add_cell(table, bytes_figure(sheet, call->bytes_out).text);
    table_add_cell(table, bytes_figure(sheet, call->bytes_in).text);
    if (!call->name || !sheet->shows_callers)
        return;
    struct text caller = names_text(&sheet->survey->dictionary.names, call->caller);
    table_add_cell(table, call->caller ? mention(caller).text : OUTSIDE_REGIONS);
}

static struct library_call sum_of(const struct library_call *calls, size_t count)
{
    struct library_call sum = {0};
    for (const struct library_call *call = calls; call < calls + count; call++) {
        sum.calls = capped_sum(sum.calls, call->calls);
        sum.time_ns = capped_sum(sum.time_ns, call->time_ns);
        sum.waiting_ns = capped_sum(sum.waiting_ns, call->waiting_ns);
        sum.bytes_out = capped_sum(sum.bytes_out, call->bytes_out);
        sum.bytes_in = capped_sum(sum.bytes_in, call->bytes_in);
    }
    return sum;
}

static void write_library(const struct page *page, struct call_sheet sheet,
                          const struct library_call *calls, size_t count)
{
    const struct survey *survey = sheet.survey;
    const struct names *names = &survey->dictionary.names;
    char *title = string_format("%s%s", mention(names_text(names, calls->library)).text,
                                sheet.calls->members < 2 ? " calls"
                                : survey->ranks          ? ", per rank"
                                                         : ", per process");
    const char *most = survey->ranks ? "max@rank" : "max@pid";
    const char *const headings[] = {"calls",   "total", "%run",     most,
                                    "waiting", "sent",  "received", "mostly in"};
    sheet.table.title = title;
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&sheet.table, headings[i], headings[i] == most);

    size_t shown = page_rows(page, page->is_brief ? BRIEF_CALLS : USUAL_CALLS);
    shown = page->shows_all || count <= shown + 1 ? count : shown;
    for (size_t i = 0; i < shown; i++)
        add_call(&sheet, &calls[i], names_text(names, calls[i].name));
    if (shown < count) {
        struct library_call rest = sum_of(calls + shown, count - shown);
        add_call(&sheet, &rest, text_of(figure_format("%zu more", count - shown).text));
        table_mark_summary(&sheet.table);
        names_add(sheet.view.notes, text_of(FOLDED_NOTE));
    }
    struct library_call all = sum_of(calls, count);
    if (count > 1) {
        add_call(&sheet, &all, text_of("all calls"));
        table_mark_summary(&sheet.table);
    }
    putc('\n', page->out);
    table_finish(&sheet.table, page);
    free(title);
}

void write_call_tables(const struct page *page, const struct survey *survey, struct names *notes)
{
    struct library_calls calls = library_calls_of(survey);
    struct call_sheet sheet = {survey, &calls, view_of_survey(survey, false, notes),
                               .shows_waiting = survey->wanted & WANT_WAITING};
    for (size_t i = 0; i < calls.count; i++)
        sheet.shows_callers |= calls.items[i].caller != 0;
    for (size_t first = 0, end = 0; first < calls.count; first = end) {
        while (end < calls.count && calls.items[end].library == calls.items[first].library)
            end++;
        write_library(page, sheet, &calls.items[first], end - first);
    }
    if (calls.count && survey->communication.waits.wait_count)
        names_add(notes, text_of("waiting = the time before the other rank had begun its part."));
    free(calls.items);
}
