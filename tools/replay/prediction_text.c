#include "replay/prediction.h"
#include "report/figures.h"
#include "report/sections.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RANKS_SHOWN = 4, LABEL_ROOM = 40 };
#define OTHER_RANKS NO_RANK

/* Of the critical path, in both versions: a row with less is folded. */
static const double smallest_share = 0.01;

/* A leg with less is not called a bottleneck. */
static const double bottleneck_share = 0.1;

struct writer {
    const struct prediction *prediction;
    struct page page;
    enum version last; /* to be shown */
};

static double share_of(const struct writer *writer, const struct leg *leg, enum version version)
{
    return (double)leg->ns[version] / (double)larger(writer->prediction->path.length[version], 1);
}

static struct text label_of(const struct writer *writer, const struct leg *leg)
{
    if (leg->path == WHOLE_PROCESS)
        return text_copy(text_of(leg->kind == SLICE_HIDDEN  ? "(not on the timeline)"
                                 : leg->kind == SLICE_START ? "(late start)"
                                                            : "(outside regions)"));
    struct text path = path_joined(&writer->prediction->graph.dictionary, leg->path);
    if (leg->kind != SLICE_POLLING)
        return path;
    struct text label = text_joined(text_of("polling loop before"), ' ', path);
    text_free(path);
    return label;
}

static void add_time(struct leg *sum, const struct leg *part)
{
    for (enum version version = 0; version < VERSIONS; version++)
        sum->ns[version] += part->ns[version];
}

static char *describe_changes(const struct prediction *prediction)
{
    char *all = NULL;
    for (size_t i = 0; i < prediction->change_count; i++) {
        const struct change *change = &prediction->changes[i];
        struct mention region = mention(text_of(change->region ? change->region : "messages"));
        string_append(&all, "%s%s", !i ? "" : " and ", region.text);
        if (change->kind == CHANGE_BALANCE)
            string_append(&all, " balanced");
        else
            string_append(&all, " taking %g times as long", change->factor);
        if (change->ranks)
            string_append(&all, " on rank %s", change->ranks);
    }
    return all;
}

static void say_gain(const struct writer *writer)
{
    const uint64_t *length = writer->prediction->path.length;
    double before = (double)length[AS_MEASURED], after = (double)length[AS_PREDICTED];
    double change = after < before ? before - after : after - before;
    char *changes = describe_changes(writer->prediction), *gain = NULL;
    if (length[AS_MEASURED] == length[AS_PREDICTED])
        gain = string_format("no change");
    else
        gain = string_format("%s %s (%s%%)", figure_duration(change).text,
                             after < before ? "less" : "more",
                             figure_fixed(100 * change / before, 1).text);
    page_say(&writer->page, 0, "With %s, it would take %s: %s.", changes,
             figure_duration(after).text, gain);
    free(changes);
    free(gain);
}

static uint64_t shown_length(const struct writer *writer, enum version version)
{
    const struct critical_path *path = &writer->prediction->path;
    return path->length[version] - critical_path_hidden(path, version);
}

static double share_of_shown(const struct writer *writer, const struct leg *leg,
                             enum version version)
{
    return (double)leg->ns[version] / (double)shown_length(writer, version);
}

/* The longest leg that is on the timeline, in words that the caller frees. There must be one. */
static char *bottleneck(const struct writer *writer, enum version version, struct leg *top)
{
    const struct critical_path *path = &writer->prediction->path;
    struct leg *sorted = critical_path_sorted(path, version), *first = sorted;
    while (first->kind == SLICE_HIDDEN)
        first++;
    *top = *first;
    free(sorted);
    struct text label = label_of(writer, top);
    char *words =
        string_format("%s on rank %" PRId32 " (%s%% of the %scritical path)", mention(label).text,
                      top->rank, figure_fixed(100 * share_of_shown(writer, top, version), 0).text,
                      critical_path_hidden(path, version) ? "recorded " : "");
    text_free(label);
    return words;
}

static void say_bottleneck(const struct writer *writer)
{
    if (!shown_length(writer, AS_MEASURED) || !shown_length(writer, AS_PREDICTED))
        return;
    struct leg old, next;
    char *before = bottleneck(writer, AS_MEASURED, &old),
         *after = bottleneck(writer, AS_PREDICTED, &next);
    if (share_of_shown(writer, &next, AS_PREDICTED) < bottleneck_share)
        page_say(&writer->page, 0, "No one rank and region %s the run up: the largest is %s.",
                 writer->last == AS_MEASURED ? "holds" : "would hold", after);
    else if (writer->last == AS_MEASURED)
        page_say(&writer->page, 0, "The bottleneck is %s.", before);
    else if (old.rank == next.rank && old.path == next.path && old.kind == next.kind)
        page_say(&writer->page, 0, "The bottleneck would still be %s.", after);
    else
        page_say(&writer->page, 0, "The bottleneck would move from %s to %s.", before, after);
    free(before);
    free(after);
}

static void add_row(const struct writer *writer, struct table *table, struct text label,
                    size_t depth, const struct leg *leg)
{
    table_add_row(table, label, depth);
    for (enum version version = 0; version <= writer->last; version++) {
        bool is_on_path = leg->ns[version];
        table_add_cell(table, is_on_path ? figure_duration((double)leg->ns[version]).text : "-");
        table_add_cell(
            table, is_on_path ? figure_fixed(100 * share_of(writer, leg, version), 1).text : "");
    }
}

/* A row for the legs of `rank`, and one below it for each that is not small. */
static void add_rank(const struct writer *writer, struct table *table, const char *label,
                     const struct critical_path *path, int32_t rank)
{
    struct leg *sorted = critical_path_sorted(path, AS_MEASURED), sum = {0}, small = {0};
    for (size_t i = 0; i < path->count; i++)
        if (sorted[i].rank == rank)
            add_time(&sum, &sorted[i]);
    add_row(writer, table, text_of(label), 0, &sum);
    size_t folded = 0;
    for (const struct leg *each = sorted; each < sorted + path->count; each++) {
        if (each->rank != rank)
            continue;
        if (share_of(writer, each, AS_MEASURED) < smallest_share &&
            share_of(writer, each, AS_PREDICTED) < smallest_share) {
            add_time(&small, each);
            folded++;
            continue;
        }
        struct text name = label_of(writer, each);
        add_row(writer, table, name, 1, each);
        text_free(name);
    }
    if (folded && memcmp(small.ns, sum.ns, sizeof sum.ns) != 0)
        add_row(writer, table, text_of(figure_format("(%zu smaller)", folded).text), 1, &small);
    free(sorted);
}

/* The ranks with most of the path, as many from each version. Returns how many others have some. */
static size_t choose_ranks(const struct writer *writer, struct critical_path *chosen)
{
    const struct critical_path *path = &writer->prediction->path;
    struct critical_path ranks = {0};
    for (size_t i = 0; i < path->count; i++)
        add_time(critical_path_at(&ranks, (struct leg){.rank = path->legs[i].rank}),
                 &path->legs[i]);
    for (enum version version = 0; version < VERSIONS; version++) {
        struct leg *sorted = critical_path_sorted(&ranks, version);
        for (size_t i = 0; i < ranks.count && i < RANKS_SHOWN && sorted[i].ns[version]; i++)
            critical_path_at(chosen, sorted[i]);
        free(sorted);
    }
    size_t others = ranks.count - chosen->count;
    critical_path_free(&ranks);
    return others;
}

static void write_table(const struct writer *writer)
{
    static const char *const headings[VERSIONS] = {"measured", "predicted"};
    struct table table = {.title = "Critical path", .label_room = LABEL_ROOM};
    for (enum version version = 0; version <= writer->last; version++) {
        table_add_column(&table, headings[version], false);
        table_add_column(&table, "%", false);
    }
    const struct critical_path *path = &writer->prediction->path;
    struct critical_path chosen = {0}, rest = {0};
    size_t others = choose_ranks(writer, &chosen);
    for (size_t i = 0; i < chosen.count; i++)
        add_rank(writer, &table, figure_format("rank %" PRId32, chosen.legs[i].rank).text, path,
                 chosen.legs[i].rank);
    for (size_t i = 0; i < path->count; i++) {
        struct leg like = path->legs[i];
        bool is_shown = false;
        for (size_t j = 0; j < chosen.count; j++)
            is_shown |= chosen.legs[j].rank == like.rank;
        like.rank = OTHER_RANKS;
        if (!is_shown)
            add_time(critical_path_at(&rest, like), &path->legs[i]);
    }
    if (others)
        add_rank(writer, &table, figure_counted(others, "other rank", "other ranks").text, &rest,
                 OTHER_RANKS);
    table_finish(&table, &writer->page);
    critical_path_free(&chosen);
    critical_path_free(&rest);
}

void prediction_text(FILE *out, const struct prediction *prediction)
{
    struct writer writer = {prediction, page_on(out),
                            prediction->change_count ? AS_PREDICTED : AS_MEASURED};
    page_say(&writer.page, 0, "Run %s took %s, with %s, %s and %s.",
             mention(prediction->run->id).text,
             figure_duration((double)prediction->path.length[AS_MEASURED]).text,
             figure_counted(prediction->ranks, "rank", "ranks").text,
             figure_counted(prediction->counts.messages, "message", "messages").text,
             figure_counted(prediction->counts.collectives, "collective", "collectives").text);
    if (prediction->change_count)
        say_gain(&writer);
    say_bottleneck(&writer);
    write_warning_lines(&writer.page, prediction->warnings);
    fputc('\n', out);
    write_table(&writer);
    fputc('\n', out);
    page_say(&writer.page, 0,
             "The critical path is the chain of work that the end of the run waits for: only what "
             "shortens it gains time.%s",
             prediction->change_count ? ""
                                      : " To try a change, add --scale, --balance or --network.");
}
