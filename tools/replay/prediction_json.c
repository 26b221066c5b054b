#include "replay/prediction.h"
#include "report/json_writer.h"

#include <stdlib.h>

enum { JSON_VERSION = 1 };

static void write_changes(struct json *json, const struct prediction *prediction)
{
    static const char *const kinds[CHANGE_KINDS] = {"balance", "scale", "network"};
    json_line(json);
    json_open(json, "changes", '[');
    for (size_t i = 0; i < prediction->change_count; i++) {
        const struct change *change = &prediction->changes[i];
        json_open(json, NULL, '{');
        json_word(json, "kind", kinds[change->kind]);
        if (change->region)
            json_text(json, "region", text_of(change->region));
        if (change->kind != CHANGE_BALANCE)
            json_number(json, "factor", change->factor);
        if (change->ranks)
            json_word(json, "rank_list", change->ranks);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_counts(struct json *json, const struct message_counts *counts)
{
    json_line(json);
    json_count(json, "messages", counts->messages);
    json_count(json, "collectives", counts->collectives);
    json_count(json, "wildcards", counts->wildcards);
    json_count(json, "unmatched", unmatched_total(counts));
    json_open(json, "unmatched_causes", '{');
    for (enum unmatched_cause cause = 0; cause < UNMATCHED_CAUSES; cause++)
        if (counts->unmatched[cause])
            json_count(json, unmatched_name(cause), counts->unmatched[cause]);
    json_close(json, '}');
}

static void write_leg(struct json *json, const struct dictionary *dictionary, const struct leg *leg,
                      enum version version)
{
    static const char *const kinds[SLICE_MARK] = {[SLICE_COMPUTE] = "compute",
                                                  [SLICE_CALL] = "call",
                                                  [SLICE_POLLING] = "polling",
                                                  [SLICE_HIDDEN] = "unrecorded",
                                                  [SLICE_START] = "late_start"};
    json_line(json);
    json_open(json, NULL, '{');
    json_count(json, "rank", (uint64_t)leg->rank);
    json_word(json, "kind", kinds[leg->kind]);
    if (leg->path == WHOLE_PROCESS)
        json_null(json, "region");
    else
        json_text(json, "region", path_name(dictionary, leg->path));
    json_open(json, "path", '[');
    uint32_t *lineage = path_lineage(dictionary, leg->path);
    for (uint32_t i = 0; i < dictionary->paths[leg->path].depth; i++)
        json_text(json, NULL, path_name(dictionary, lineage[i]));
    free(lineage);
    json_close(json, ']');
    json_count(json, "time_ns", leg->ns[version]);
    json_close(json, '}');
}

static void write_path(struct json *json, const char *key, const struct prediction *prediction,
                       enum version version)
{
    struct leg *sorted = critical_path_sorted(&prediction->path, version);
    json_line(json);
    json_open(json, key, '[');
    for (size_t i = 0; i < prediction->path.count && sorted[i].ns[version]; i++)
        write_leg(json, &prediction->graph.dictionary, &sorted[i], version);
    json_close(json, ']');
    free(sorted);
}

void prediction_json(FILE *out, const struct prediction *prediction)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", JSON_VERSION);
    json_text(&json, "run", prediction->run->id);
    json_count(&json, "ranks", prediction->ranks);
    write_changes(&json, prediction);
    json_line(&json);
    json_count(&json, "measured_ns", prediction->path.length[AS_MEASURED]);
    json_count(&json, "predicted_ns", prediction->path.length[AS_PREDICTED]);
    write_counts(&json, &prediction->counts);
    write_path(&json, "critical_path", prediction, AS_PREDICTED);
    write_path(&json, "measured_critical_path", prediction, AS_MEASURED);
    json_line(&json);
    json_open(&json, "warnings", '[');
    for (size_t i = 0; i < prediction->warnings->count; i++)
        json_printable(&json, prediction->warnings->items[i]);
    json_close(&json, ']');
    json_close(&json, '}');
}
