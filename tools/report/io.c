/* The text report's tables of I/O by file, region, call and request size. */
#include "report/io.h"

#include "analysis/messages/library_calls.h"
#include "reader/memory.h"
#include "report/calls.h"
#include "report/metrics.h"
#include "report/regions.h"

#include <inttypes.h>
#include <stdlib.h>

enum { USUAL_ROWS = 8, BRIEF_ROWS = 4 };
#define NOTABLE_SHARE 0.1 /* of the time in I/O: such a row is never folded */

enum subject { FILES, REGIONS, CALLS };

struct io_sheet {
    const struct survey *survey;
    enum subject subject;
    struct names *notes;
    struct table table;
};

static void add_transfers(struct io_sheet *sheet, const struct io_transfers *moved, uint32_t unseen)
{
    struct reading bytes = io_bytes_reading(moved->bytes, unseen);
    struct figure none = {""}, amount = figure_quantity(moved->bytes, text_of("B"));
    struct figure rate = figure_quantity(io_bandwidth(moved), text_of("B/s"));
    table_add_cell(&sheet->table,
                   figure_marked(bytes, moved->bytes ? amount : none, sheet->notes).text);
    table_add_cell(&sheet->table, (moved->bytes ? rate : none).text);
}

static void add_figures(struct io_sheet *sheet, const struct io_use *use)
{
    struct table *table = &sheet->table;
    for (enum direction way = READING; way < DIRECTIONS; way++)
        add_transfers(sheet, &use->moved[way], use->unseen);
    table_add_cell(table, figure_calls((double)io_use_calls(use)).text);
    table_add_cell(table, figure_duration((double)io_use_ns(use)).text);
    if (use->processes && sheet->survey->files.all.processes > 1)
        table_add_cell(table, figure_calls(use->processes).text);
}

static void add_use(struct io_sheet *sheet, const struct io_use *use)
{
    const struct dictionary *dictionary = &sheet->survey->dictionary;
    if (sheet->subject == REGIONS) {
        struct text path = path_joined(dictionary, use->key);
        table_add_row(&sheet->table, use->key ? path : text_of(OUTSIDE_REGIONS), 0);
        text_free(path);
    } else {
        const struct names *names =
            sheet->subject == FILES ? &sheet->survey->files.paths : &dictionary->names;
        table_add_row(&sheet->table, names_text(names, use->key), 0);
    }
    add_figures(sheet, use);
}

static void add_sum(struct io_sheet *sheet, const char *label, const struct io_use *sum)
{
    table_add_printable_row(&sheet->table, label);
    table_mark_summary(&sheet->table);
    add_figures(sheet, sum);
}

static void add_uses(struct io_sheet *sheet, const struct page *page, const struct io_uses *uses)
{
    const struct io_files *files = &sheet->survey->files;
    uint32_t other =
        sheet->subject == FILES ? names_find(&files->paths, text_of(PMTAP_OTHER_NAME)) : 0;
    size_t shown = page_rows(page, page->is_brief ? BRIEF_ROWS : USUAL_ROWS), folded = 0;
    shown = page->shows_all || uses->count <= shown + 1 ? uses->count : shown;
    struct io_use all = {0}, rest = {0};
    for (size_t i = 0; i < uses->count; i++)
        io_use_add(&all, &uses->items[i]);
    for (size_t i = 0; i < uses->count; i++) {
        const struct io_use *use = &uses->items[i];
        if (i < shown || (other && use->key == other) ||
            (double)io_use_ns(use) > NOTABLE_SHARE * (double)io_use_ns(&all)) {
            add_use(sheet, use);
        } else {
            io_use_add(&rest, use);
            folded++;
        }
    }
    if (folded) {
        add_sum(sheet, figure_format("%zu more", folded).text, &rest);
        names_add(sheet->notes, text_of(FOLDED_NOTE));
    }
    if (other)
        names_add(sheet->notes, text_of("(other) = the files that a process had no room to list, "
                                        "summed. Raise io.max_files, or narrow io.include."));
    if (sheet->subject == FILES && (uses->count > 1 || files->all.unseen != all.unseen))
        add_sum(sheet, "all files", &files->all);
}

static void write_uses(const struct page *page, struct io_sheet sheet, const char *title,
                       const struct io_uses *uses)
{
    static const char *const headings[] = {"read",  "read at", "written",  "written at",
                                           "calls", "time",    "processes"};
    sheet.table.title = title;
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&sheet.table, headings[i], i + 1 == COUNT_OF(headings));
    add_uses(&sheet, page, uses);
    if (sheet.table.row_count) {
        putc('\n', page->out);
        names_add(sheet.notes,
                  text_of("I/O is summed over threads and processes. read at, written at = bytes "
                          "over the time in the calls that moved them; calls and time also have "
                          "open, fsync and the like. Looking up other names, as with readdir, "
                          "counts for no file."));
    }
    table_finish(&sheet.table, page);
}

/* Of a power of 4. */
static struct figure size_figure(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    return figure_format("%" PRIu64 " %s", bytes, units[unit]);
}

static struct figure class_figure(unsigned size)
{
    struct figure least = size_figure(size_class_least(size));
    if (!size)
        return figure_format("%s", "0 (at the end, or failed)");
    if (size + 1 == PMTAP_SIZE_CLASSES)
        return figure_format("%s or more", least.text);
    return figure_format("%s to under %s", least.text,
                         size_figure(size_class_least(size + 1)).text);
}

static void write_sizes(const struct page *page, const struct io_files *files)
{
    static const char *const headings[] = {"reads", "%reads", "writes", "%writes"};
    struct table table = {.title = "Request size"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_add_column(&table, headings[i], false);
    for (unsigned size = 0; size < PMTAP_SIZE_CLASSES; size++) {
        if (!files->sizes[READING][size] && !files->sizes[WRITING][size])
            continue;
        table_add_printable_row(&table, class_figure(size).text);
        for (enum direction way = READING; way < DIRECTIONS; way++) {
            double calls = (double)files->sizes[way][size];
            struct figure share = share_figure(calls, (double)files->all.moved[way].calls);
            table_add_cell(&table, calls > 0 ? figure_calls(calls).text : "");
            table_add_cell(&table, calls > 0 ? share.text : "");
        }
    }
    if (table.row_count)
        putc('\n', page->out);
    table_finish(&table, page);
}

void write_io_tables(const struct page *page, const struct survey *survey, struct names *notes)
{
    bool is_whole = !survey->dictionary.root;
    if (is_whole)
        write_uses(page, (struct io_sheet){survey, FILES, .notes = notes}, "Files",
                   &survey->files.uses);
    if (survey->files.omits_short_commands)
        names_add(notes, text_of("I/O leaves out any short child process, and bash itself. "
                                 "short_commands = on records them."));
    if (page->is_brief)
        return;
    struct io_uses regions = io_by_region(&survey->tree.sums, &survey->dictionary);
    if (regions.count > 1 || (regions.count && regions.items->key != WHOLE_PROCESS))
        write_uses(page, (struct io_sheet){survey, REGIONS, .notes = notes}, "I/O by region",
                   &regions);
    io_uses_free(&regions);
    struct io_uses calls = io_by_call(&survey->tree.sums, &survey->dictionary);
    write_uses(page, (struct io_sheet){survey, CALLS, .notes = notes}, "I/O by call", &calls);
    const char *doubt = doubt_of_calls(survey->losses);
    if (calls.count && doubt)
        add_note(notes, string_format("I/O by region and by call is too low: %s.", doubt));
    io_uses_free(&calls);
    if (is_whole) {
        write_sizes(page, &survey->files);
        write_io_steps(page, survey, notes);
    }
}
