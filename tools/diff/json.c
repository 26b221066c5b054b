#include "analysis/sampling/demangle.h"
#include "diff/forms.h"
#include "diff/verdicts.h"
#include "report/json_writer.h"

#include <math.h>
#include <stdlib.h>

static const char *const side_keys[SIDES] = {"a", "b"};

static void write_optional(struct json *json, const char *key, const char *word)
{
    if (word)
        json_word(json, key, word);
    else
        json_null(json, key);
}

static void write_metric(struct json *json, const struct quantity *quantity)
{
    static const char *const directions[] = {
        [BETTER_LOWER] = "lower", [BETTER_HIGHER] = "higher", [BETTER_UNKNOWN] = NULL};
    json_open(json, "metric", '{');
    json_word(json, "name", quantity->word);
    json_text(json, "unit", quantity->unit);
    write_optional(json, "better", directions[quantity->better]);
    json_close(json, '}');
}

static void write_side(struct json *json, const char *key, const struct diff_side *side)
{
    json_line(json);
    json_open(json, key, '{');
    json_word(json, "path", side->path);
    json_open(json, "runs", '[');
    for (size_t i = 0; i < side->catalog->run_count; i++)
        json_text(json, NULL, side->catalog->runs[i].id);
    json_close(json, ']');
    json_close(json, '}');
}

static void write_mismatches(struct json *json, const struct diff *diff)
{
    json_line(json);
    json_bool(json, "comparable", !diff->conditions.count);
    json_open(json, "mismatches", '[');
    for (size_t i = 0; i < diff->conditions.count; i++) {
        const struct mismatch *mismatch = &diff->conditions.mismatches[i];
        json_line(json);
        json_open(json, NULL, '{');
        json_word(json, "kind", obstacle_name(mismatch->kind));
        json_bool(json, "allowed", diff_allows(diff, mismatch->kind));
        json_key(json, text_of("text"));
        json_printable(json, mismatch->text);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_gate(struct json *json, const struct diff *diff)
{
    json_line(json);
    if (!diff->options.has_gate) {
        json_null(json, "gate");
        return;
    }
    json_open(json, "gate", '{');
    json_word(json, "verdict", verdict_name(diff->verdict));
    json_number(json, "fail_above_percent", diff->options.limit_percent);
    json_count(json, "min_time_ns", diff->options.min_ns);
    for (enum verdict verdict = VERDICT_SKIPPED; verdict <= VERDICT_REGRESSED; verdict++)
        json_count(json, verdict_name(verdict), diff->verdicts[verdict]);
    json_close(json, '}');
}

static void write_sample(struct json *json, const char *key, const struct sample *sample)
{
    if (!sample->runs) {
        json_null(json, key);
        return;
    }
    json_open(json, key, '{');
    json_number(json, "value", sample->count ? sample->reading.value : NAN);
    json_word(json, "status", standing_name(sample->reading.standing));
    if (sample->reading.standing != MEASURED)
        json_text(json, "reason", sample->reading.reason);
    json_number(json, "low", sample->count > 1 ? sample->low : NAN);
    json_number(json, "high", sample->count > 1 ? sample->high : NAN);
    json_open(json, "values", '[');
    for (size_t i = 0; i < sample->count; i++)
        json_number(json, NULL, sample->values[i]);
    json_close(json, ']');
    json_count(json, "runs", sample->runs);
    json_number(json, "calls", sample->calls);
    json_close(json, '}');
}

static void write_identity(struct json *json, const struct dictionary *dictionary,
                           const struct item *item)
{
    if (item->symbol) {
        struct text symbol = names_text(&dictionary->names, item->symbol);
        json_text(json, "name", demangled(symbol));
        json_text(json, "symbol", symbol);
        json_word(json, "category", category_name(item->category));
        return;
    }
    uint32_t *lineage = path_lineage(dictionary, item->path);
    json_open(json, "path", '[');
    for (uint32_t i = 0; i < dictionary->paths[item->path].depth; i++)
        json_text(json, NULL, path_name(dictionary, lineage[i]));
    json_close(json, ']');
    free(lineage);
}

static void write_items(struct json *json, const char *key, const struct diff *diff,
                        const struct items *items)
{
    json_line(json);
    json_open(json, key, '[');
    for (size_t i = 0; i < items->count; i++) {
        const struct item *item = &items->all[i];
        if (item->change == CHANGE_NONE)
            continue;
        json_line(json);
        json_open(json, NULL, '{');
        write_identity(json, &diff->dictionary, item);
        json_word(json, "change", change_name(item->change));
        json_number(json, "difference", item->difference);
        json_number(json, "percent", item->percent);
        write_optional(json, "gate", diff->options.has_gate ? verdict_name(item->verdict) : NULL);
        if (item->verdict == VERDICT_UNDECIDED)
            json_word(json, "obstacle", obstacle_name(item->obstacle));
        for (enum side side = SIDE_A; side < SIDES; side++)
            write_sample(json, side_keys[side], &item->sides[side]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void diff_json(FILE *out, const struct diff *diff)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", 1);
    write_metric(&json, &diff->quantity);
    for (enum side side = SIDE_A; side < SIDES; side++)
        write_side(&json, side_keys[side], &diff->sides[side]);
    write_mismatches(&json, diff);
    json_line(&json);
    json_open(&json, "warnings", '[');
    for (size_t i = 0; i < diff->warnings.count; i++)
        json_printable(&json, diff->warnings.items[i]);
    json_close(&json, ']');
    write_gate(&json, diff);
    write_items(&json, "regions", diff, &diff->regions);
    write_items(&json, "kernels", diff, &diff->work);
    json_close(&json, '}');
}
