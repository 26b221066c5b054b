/* The text of `pmtap report --stacks`. */
#include "analysis/warnings.h"
#include "report/figures.h"
#include "report/sections.h"

#include <stdlib.h>

enum { LISTED_MEMBERS_WIDTH = 60, INDENT = 2 };

static void write_members(const struct page *page, const struct stack_group *group)
{
    char *all = members_listed(group->members, group->count);
    char *listed = shortened(all, page->shows_all ? SIZE_MAX : LISTED_MEMBERS_WIDTH);
    bool is_ranked = group->members[0].rank != NO_RANK;
    char *line = string_format("%s%s",
                               !is_ranked         ? ""
                               : group->count > 1 ? "ranks "
                                                  : "rank ",
                               listed);
    if (group->count > 1)
        string_append(&line, " (%zu of them)", group->count);
    if (group->threads > group->count)
        string_append(&line, ", %s", figure_counted(group->threads, "", "threads").text);
    struct figure shortest = figure_duration((double)group->shortest_ns);
    struct figure longest = figure_duration((double)group->longest_ns);
    if (group->path == WHOLE_PROCESS)
        page_say(page, 4, "%s: no open region", line);
    else if (strcmp(shortest.text, longest.text) == 0)
        page_say(page, 4, "%s: for %s in", line, longest.text);
    else
        page_say(page, 4, "%s: for %s to %s in", line, shortest.text, longest.text);
    free(line);
    free(listed);
    free(all);
}

static void write_frames(const struct page *page, const struct dictionary *dictionary,
                         uint32_t path)
{
    uint32_t *lineage = path_lineage(dictionary, path);
    for (size_t i = 0; i < dictionary->paths[path].depth; i++) {
        size_t indent = INDENT * (i < page->width / 8 ? i + 1 : page->width / 8);
        char *name = text_printable(path_name(dictionary, lineage[i]));
        char *brief = shortened(name, page->shows_all ? SIZE_MAX : page->width - indent);
        fprintf(page->out, "%*s%s\n", (int)indent, "", brief);
        free(brief);
        free(name);
    }
    free(lineage);
}

void write_stack_groups(const struct page *page, const struct survey *survey)
{
    putc('\n', page->out);
    page_say(page, 0, "Open regions at the last known time, the rarest stack first.");
    for (size_t i = 0; i < survey->stack_count; i++) {
        putc('\n', page->out);
        write_members(page, &survey->stacks[i]);
        write_frames(page, &survey->dictionary, survey->stacks[i].path);
    }
}
