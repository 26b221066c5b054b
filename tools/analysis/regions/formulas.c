#include "analysis/regions/formulas.h"

#include "analysis/regions/comparison.h"
#include "formula.h"
#include "reader/memory.h"

#include <math.h>
#include <stdlib.h>

#define INPUT_PREFIX "input:"

static uint32_t number_of(struct dictionary *dictionary, const struct profile_object *object,
                          const char *key)
{
    struct text value = profile_attribute(object->attributes, key);
    return value.length ? names_add(&dictionary->names, value) : 0;
}

static void add_inputs(struct formula *formula, struct dictionary *dictionary,
                       const struct profile_object *object)
{
    const size_t prefix = strlen(INPUT_PREFIX);
    for (struct profile_list rest = object->attributes; rest.count--;) {
        struct text key = cursor_text(&rest.items), metric = cursor_text(&rest.items);
        if (key.length <= prefix || memcmp(key.bytes, INPUT_PREFIX, prefix) != 0)
            continue;
        *APPEND(formula->inputs, formula->input_count) = (struct formula_alias){
            names_add(&dictionary->names, (struct text){key.bytes + prefix, key.length - prefix}),
            dictionary_source(dictionary, object->backend, metric)};
    }
}

/* Processes that define a formula alike share it. Its number, from 1. */
static uint32_t identify(struct dictionary *dictionary, const struct formula *formula)
{
    struct text inputs = {formula->inputs ? (const char *)formula->inputs : "",
                          formula->input_count * sizeof *formula->inputs};
    const uint32_t key[] = {formula->name, formula->text, formula->peak};
    return names_add_joined(&dictionary->formula_keys, (struct text){(const char *)key, sizeof key},
                            ' ', inputs);
}

/* A title that another formula has gets its group before it, and then a number after it. */
static uint32_t free_name(struct dictionary *dictionary, const struct profile_object *object)
{
    struct names *names = &dictionary->names;
    uint32_t name = names_add(names, object->name);
    if (map_get(&dictionary->formulas_by_name, name))
        name = names_add_joined(names, profile_attribute(object->attributes, "group"), ':',
                                object->name);
    for (size_t n = dictionary->formula_count; map_get(&dictionary->formulas_by_name, name); n++) {
        char *number = string_format("#%zu", n);
        name = names_add_joined(names, object->name, ' ', text_of(number));
        free(number);
    }
    return name;
}

static uint32_t add_formula(struct dictionary *dictionary, const struct profile_object *object)
{
    struct formula formula = {
        .name = names_add(&dictionary->names, object->name),
        .text = number_of(dictionary, object, "formula"),
        .unit = number_of(dictionary, object, "unit"),
        .help = number_of(dictionary, object, "help"),
        .group = number_of(dictionary, object, "group"),
        .role = number_of(dictionary, object, "role"),
        .roof = number_of(dictionary, object, "roof"),
        .peak = number_of(dictionary, object, "peak"),
    };
    add_inputs(&formula, dictionary, object);
    uint32_t number = identify(dictionary, &formula);
    if (number <= dictionary->formula_count) {
        free(formula.inputs);
        return number - 1;
    }
    formula.name = free_name(dictionary, object);
    *APPEND(dictionary->formulas, dictionary->formula_count) = formula;
    map_set(&dictionary->formulas_by_name, formula.name, (uint32_t)dictionary->formula_count);
    return (uint32_t)dictionary->formula_count - 1;
}

uint32_t *formulas_of_process(const struct profile *profile, struct dictionary *dictionary,
                              size_t *count)
{
    uint32_t *numbers = NULL;
    struct map listed = {0};
    for (size_t i = 0; i < profile->object_count; i++) {
        if (!text_is(profile->objects[i].type, "formula"))
            continue;
        uint32_t number = add_formula(dictionary, &profile->objects[i]);
        if (!map_get(&listed, number))
            *APPEND(numbers, *count) = number;
        map_set(&listed, number, 1);
    }
    map_free(&listed);
    for (size_t i = 0; numbers && i < profile->metric_count; i++) {
        const struct profile_metric *metric = &profile->metrics[i];
        if (metric->status < 0 && metric->reason.length)
            map_set(&dictionary->absences,
                    dictionary_source(dictionary, metric->backend, metric->name),
                    names_add(&dictionary->names, metric->reason));
    }
    return numbers;
}

struct evaluation {
    const struct formula *formula;
    const struct dictionary *dictionary;
    input_finder *find;
    const void *row;
    struct reading time;  /* in ns */
    struct reading worst; /* of the inputs so far */
    bool took_time;
};

static struct reading input_named(struct evaluation *evaluation, struct text name)
{
    const struct dictionary *dictionary = evaluation->dictionary;
    uint32_t number = names_find(&dictionary->names, name);
    for (size_t i = 0; i < evaluation->formula->input_count; i++) {
        const struct formula_alias *alias = &evaluation->formula->inputs[i];
        if (alias->name != number)
            continue;
        struct reading reading;
        if (evaluation->find(evaluation->row, alias->source, &reading))
            return reading;
        uint32_t reason = map_get(&dictionary->absences, alias->source);
        return reason ? (struct reading){ABSENT, .reason = names_text(&dictionary->names, reason)}
                      : reading_absent("one of its inputs was not measured here");
    }
    if (!text_is(name, "seconds"))
        return reading_absent("its formula has a name that is none of its inputs");
    evaluation->took_time = true;
    return evaluation->time.value > 0 ? reading_measured((double)evaluation->time.value / 1e9)
                                      : reading_absent("the time that it covers is unknown");
}

static bool give_input(void *context, const char *name, size_t length, double *value)
{
    struct evaluation *evaluation = context;
    struct reading input = input_named(evaluation, (struct text){name, length});
    if (input.standing > evaluation->worst.standing ||
        (input.standing == evaluation->worst.standing &&
         input.coverage < evaluation->worst.coverage))
        evaluation->worst = input;
    *value = (double)input.value;
    return input.standing != ABSENT;
}

static struct reading evaluate(const struct formula *formula, const struct dictionary *dictionary,
                               input_finder *find, const void *row, struct reading time)
{
    struct evaluation evaluation = {formula, dictionary,          find, row,
                                    time,    reading_measured(0), false};
    struct text text = names_text(&dictionary->names, formula->text);
    double value = 0;
    enum formula_result result =
        formula_evaluate(text.bytes, text.length, give_input, &evaluation, &value);
    if (result == FORMULA_MALFORMED)
        return reading_absent("its formula is malformed");
    if (result == FORMULA_UNDEFINED && evaluation.worst.standing != ABSENT)
        return reading_absent("it would be a division by zero");
    evaluation.worst.value = value;
    return evaluation.took_time ? reading_timed(evaluation.worst, time) : evaluation.worst;
}

struct reading formula_reading(const struct formula *formula, const struct dictionary *dictionary,
                               input_finder *find, const void *row, double ns)
{
    return evaluate(formula, dictionary, find, row, reading_measured(ns));
}

/* A metric + 1, or 0. */
static uint32_t metric_in(const struct dictionary *dictionary, uint32_t source,
                          enum formula_place place)
{
    uint32_t found = map_get(&dictionary->device_counters, source);
    const struct metric *metric = found ? &dictionary->metrics[found - 1] : NULL;
    if (metric && (place == IN_KERNELS ? metric->is_in_kernels : metric->is_in_regions))
        return found;
    return place == IN_REGIONS ? map_get(&dictionary->counters, source) : 0;
}

struct region {
    const struct dictionary *dictionary;
    const struct row *row;
    long double ns;
};

static bool find_in_region(const void *context, uint32_t source, struct reading *reading)
{
    const struct region *region = context;
    uint32_t found = metric_in(region->dictionary, source, IN_REGIONS);
    if (!found)
        return false;
    *reading = comparison_reading_over(region->row, region->dictionary, found - 1, region->ns);
    /* The other inputs, and `seconds`, stand for all of the region's time. */
    if (region->dictionary->metrics[found - 1].is_of_node && reading->coverage > 0)
        reading->value /= reading->coverage;
    return true;
}

/* That of the members which have the scarcest input. */
static struct reading time_of_inputs(const struct formula *formula,
                                     const struct dictionary *dictionary, const struct row *row)
{
    const struct amount *scarcest = NULL;
    for (size_t i = 0; i < formula->input_count; i++) {
        uint32_t found = metric_in(dictionary, formula->inputs[i].source, IN_REGIONS);
        const struct amount *amount = found ? row_find(row, found - 1) : NULL;
        if (amount && (!scarcest || !scarcest->sources ||
                       (amount->sources && amount->sources < scarcest->sources)))
            scarcest = amount;
    }
    return scarcest ? comparison_time(row, scarcest->metric) : reading_measured(row->elapsed_ns);
}

/* A region may launch in a microsecond what a device counts for a second, so a device's counters
 * bring their own time. */
struct reading formula_in_region(const struct formula *formula, const struct dictionary *dictionary,
                                 const struct row *row)
{
    struct reading time = time_of_inputs(formula, dictionary, row);
    struct region region = {dictionary, row, time.value};
    /* A node's part is that of one thread's time, whatever the others did. */
    if (formula_is_of_node(formula, dictionary))
        time = reading_measured(time.value);
    for (size_t i = 0; i < formula->input_count; i++) {
        uint32_t found = metric_in(dictionary, formula->inputs[i].source, IN_REGIONS);
        const struct amount *amount = found ? row_find(row, found - 1) : NULL;
        if (amount && dictionary->metrics[found - 1].is_of_device &&
            (amount->measurements.ns > 0 || amount->measurements.are_of_kernels))
            time = reading_measured(amount->measurements.ns / fmax(amount->sources, 1));
    }
    return evaluate(formula, dictionary, find_in_region, &region, time);
}

bool formula_applies(const struct formula *formula, const struct dictionary *dictionary,
                     enum formula_place place)
{
    for (size_t i = 0; i < formula->input_count; i++)
        if (metric_in(dictionary, formula->inputs[i].source, place))
            return true;
    return false;
}

bool formula_is_of_device(const struct formula *formula, const struct dictionary *dictionary)
{
    for (size_t i = 0; i < formula->input_count; i++)
        if (map_get(&dictionary->device_counters, formula->inputs[i].source))
            return true;
    return false;
}

bool formula_is_of_node(const struct formula *formula, const struct dictionary *dictionary)
{
    for (size_t i = 0; i < formula->input_count; i++) {
        uint32_t found = map_get(&dictionary->counters, formula->inputs[i].source);
        if (!found || !dictionary->metrics[found - 1].is_of_node)
            return false;
    }
    return true;
}

static const struct formula *
first_with_input(const struct dictionary *dictionary,
                 bool (*matches)(const struct dictionary *, uint32_t, uint32_t), uint32_t wanted)
{
    for (size_t i = 0; i < dictionary->formula_count; i++)
        for (size_t n = 0; n < dictionary->formulas[i].input_count; n++)
            if (matches(dictionary, dictionary->formulas[i].inputs[n].source, wanted))
                return &dictionary->formulas[i];
    return NULL;
}

static bool is_source(const struct dictionary *dictionary, uint32_t source, uint32_t wanted)
{
    (void)dictionary;
    return source == wanted;
}

static bool is_source_of(const struct dictionary *dictionary, uint32_t source, uint32_t metric)
{
    return map_get(&dictionary->device_counters, source) == metric + 1 ||
           map_get(&dictionary->counters, source) == metric + 1;
}

bool source_is_input(const struct dictionary *dictionary, uint32_t source)
{
    return first_with_input(dictionary, is_source, source);
}

uint32_t source_group(const struct dictionary *dictionary, uint32_t source)
{
    const struct formula *formula = first_with_input(dictionary, is_source, source);
    return formula ? formula->group : 0;
}

bool metric_is_input(const struct dictionary *dictionary, uint32_t metric)
{
    return first_with_input(dictionary, is_source_of, metric);
}
