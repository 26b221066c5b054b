#include "html/icicle.h"

#include "reader/memory.h"
#include "report/metrics.h"
#include "report/regions.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_FRAMES = 800, MOST_LEVELS = 32, LEVEL_HEIGHT = 24, NAME_WIDTH = 80 };
#define NARROWEST 0.0002 /* of the whole width */

enum kind { REGION, LIBRARY_CALL, IO_CALL, WHOLE, KINDS };

static const struct {
    const char *colour, *key;
} kinds[KINDS] = {{"c0", "regions"}, {"c1", "library calls"}, {"c2", "I/O calls"}, {"c7", NULL}};

struct frame {
    const struct row *row;
    const struct spread *spread;
    struct frame *parent;
    size_t level;
    double ns, children_ns; /* means over all members, so that unlike ones add up */
    double x, width, next_x;
    bool is_shown;
};

struct icicle {
    const struct survey *survey;
    struct frame top; /* not drawn */
    struct frame *frames;
    size_t count;
};

/* Parents first. */
static void list_frames(struct icicle *icicle)
{
    const struct survey *survey = icicle->survey;
    const struct comparison *tree = &survey->tree;
    size_t *order = comparison_order(tree, &survey->dictionary);
    struct map by_path = {0};
    icicle->frames = allocate(tree->count, sizeof *icicle->frames);
    for (size_t i = 0; i < tree->count; i++) {
        const struct row *row = &tree->sums.rows[order[i]];
        const struct spread *spread = &tree->spreads[order[i]];
        if (row->path == WHOLE_PROCESS && survey->dictionary.root)
            continue;
        uint32_t above = map_get(&by_path, survey->dictionary.paths[row->path].parent);
        struct frame *parent = above ? &icicle->frames[above - 1] : &icicle->top;
        icicle->frames[icicle->count++] =
            (struct frame){row, spread, parent, above ? parent->level + 1 : 0,
                           .ns = spread->mean_ns * spread->members / survey->members};
        map_set(&by_path, row->path, (uint32_t)icicle->count);
    }
    map_free(&by_path);
    free(order);
}

/* Returns whether some children had to be narrowed to fit below their caller. */
static bool lay_out(struct icicle *icicle)
{
    for (size_t i = icicle->count; i-- > 0;) {
        struct frame *frame = &icicle->frames[i];
        if (!frame->row->calls)
            frame->ns = frame->children_ns;
        frame->parent->children_ns += frame->ns;
    }
    bool is_squeezed = false;
    icicle->top.width = 1;
    icicle->top.ns = icicle->top.children_ns;
    for (struct frame *frame = icicle->frames; frame < icicle->frames + icicle->count; frame++) {
        struct frame *parent = frame->parent;
        is_squeezed |= parent->children_ns > 1.01 * parent->ns;
        frame->width =
            frame->ns > 0 ? parent->width * frame->ns / fmax(parent->ns, parent->children_ns) : 0;
        frame->x = frame->next_x = parent->next_x;
        parent->next_x += frame->width;
    }
    return is_squeezed;
}

static int widest_first(const void *a, const void *b)
{
    const struct frame *left = *(struct frame *const *)a, *right = *(struct frame *const *)b;
    return left->width != right->width ? ORDER(right->width, left->width) : ORDER(left, right);
}

/* Returns how many are shown, and in how many levels. */
static size_t choose(struct icicle *icicle, size_t *levels)
{
    struct frame **ranking = allocate(icicle->count, sizeof(struct frame *));
    for (size_t i = 0; i < icicle->count; i++)
        ranking[i] = &icicle->frames[i];
    array_sort(ranking, icicle->count, sizeof(struct frame *), widest_first);
    size_t shown = 0;
    for (size_t i = 0; i < icicle->count && shown < MOST_FRAMES; i++) {
        if (ranking[i]->width < NARROWEST || ranking[i]->level >= MOST_LEVELS)
            continue;
        ranking[i]->is_shown = true;
        *levels = larger(*levels, ranking[i]->level + 1);
        shown++;
    }
    free(ranking);
    return shown;
}

static enum kind kind_of(const struct dictionary *dictionary, uint32_t path)
{
    return path == WHOLE_PROCESS             ? WHOLE
           : path_is_io(dictionary, path)    ? IO_CALL
           : dictionary->paths[path].library ? LIBRARY_CALL
                                             : REGION;
}

static void write_figures(FILE *out, const struct survey *survey, const struct frame *frame)
{
    const struct spread *spread = frame->spread;
    if (!frame->row->calls) {
        fputs(": it ran on another thread", out);
        return;
    }
    html_format(out, ": %s%s, %s%% of the run; self %s", spread->has_loose_bound ? "at least " : "",
                figure_duration(spread->mean_ns).text,
                share_figure(spread->mean_ns, spread->mean_wall_ns).text,
                figure_duration(spread->mean_self_ns).text);
    if (spread->members < survey->members)
        fprintf(out, "; on %u of %u", spread->members, survey->members);
}

/* A frame is a picture of its own, which cuts its name off. */
static void draw_frame(FILE *out, const struct survey *survey, const struct frame *frame)
{
    const struct dictionary *dictionary = &survey->dictionary;
    uint32_t path = frame->row->path;
    char *whole = text_printable(path ? path_name(dictionary, path) : text_of("total"));
    char *name = html_shortened(whole, NAME_WIDTH);
    fprintf(out,
            "<svg class=\"%s %s\" x=\"%.4f%%\" width=\"%.4f%%\" y=\"%zu\" height=\"%d\"><title>",
            kinds[kind_of(dictionary, path)].colour,
            standing_class(frame->row->calls ? MEASURED : ABSENT), 100 * frame->x,
            100 * frame->width, frame->level * LEVEL_HEIGHT, LEVEL_HEIGHT);
    html_printable(out, name);
    write_figures(out, survey, frame);
    fputs("</title><rect width=\"100%\" height=\"100%\"/><text x=\"6\" y=\"16\">", out);
    html_printable(out, name);
    if (frame->row->calls)
        fprintf(out, " <tspan>%s</tspan>", figure_duration(frame->spread->mean_ns).text);
    fputs("</text></svg>\n", out);
    free(name);
    free(whole);
}

static void draw(FILE *out, const struct icicle *icicle, size_t levels)
{
    bool has_kind[KINDS] = {0};
    fprintf(out,
            "<figure class=\"icicle\"><svg role=\"group\" aria-label=\"Time by call path\" "
            "height=\"%zu\">\n",
            levels * LEVEL_HEIGHT);
    for (const struct frame *frame = icicle->frames; frame < icicle->frames + icicle->count;
         frame++) {
        if (!frame->is_shown)
            continue;
        draw_frame(out, icicle->survey, frame);
        has_kind[kind_of(&icicle->survey->dictionary, frame->row->path)] = true;
    }
    fputs("</svg>\n", out);
    for (enum kind kind = REGION; kind < WHOLE; kind++)
        if (has_kind[kind] && (has_kind[LIBRARY_CALL] || has_kind[IO_CALL]))
            fprintf(out, "<span class=\"key %s\">%s</span>\n", kinds[kind].colour, kinds[kind].key);
    fputs("</figure>\n", out);
}

void html_icicle(struct html *html, const struct survey *survey, struct names *notes)
{
    struct region_view view = view_of_survey(survey, false, notes);
    if (!view_has_regions(&view))
        return;
    struct icicle icicle = {.survey = survey};
    list_frames(&icicle);
    bool is_squeezed = lay_out(&icicle);
    size_t levels = 0, shown = choose(&icicle, &levels);
    if (shown)
        draw(html->out, &icicle, levels);
    if (shown && is_squeezed)
        names_add(notes,
                  text_of("Regions that ran side by side are narrowed to fit their caller."));
    if (shown && shown < icicle.count)
        add_note(notes, string_format("Too narrow or too deep to draw: %s.",
                                      figure_counted(icicle.count - shown, "path", "paths").text));
    free(icicle.frames);
}
