#include "catalog.h"

#include "formula.h"
#include "library.h"

#include <string.h>

enum { DEPTH_LIMIT = 16, SLOTS_OF_OTHER_BLOCKS = 2 };

/* Those of gfx90a and gfx942. On another chip the SDK has the last word. */
static unsigned slots_of(const char *block)
{
    static const struct {
        const char *block;
        unsigned slots;
    } known[] = {{"SQ", 8}, {"SPI", 6}, {"TCC", 4}, {"TCP", 4}, {"GDS", 4}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(block, known[i].block) == 0)
            return known[i].slots;
    }
    return SLOTS_OF_OTHER_BLOCKS;
}

static int take_counters(uint64_t agent, uint64_t *ids, size_t count, void *data)
{
    (void)agent;
    struct catalog *catalog = data;
    for (size_t i = 0; i < count && catalog->count < CATALOG_LIMIT; i++) {
        struct sdk_counter_info *info = &catalog->counters[catalog->count];
        if (sdk.query_counter_info(ids[i], SDK_INFO_VERSION_0, info) == SDK_SUCCESS && info->name)
            catalog->count++;
    }
    return SDK_SUCCESS;
}

bool catalog_read(struct catalog *catalog, const struct agent *agent, struct problem *problem)
{
    catalog->count = 0;
    return SDK_CALL(problem, iterate_agent_supported_counters, agent->id, take_counters, catalog);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strncmp(word, text, length) == 0 && !word[length];
}

const struct sdk_counter_info *catalog_find(const struct catalog *catalog, const char *name,
                                            size_t length)
{
    for (unsigned i = 0; i < catalog->count; i++) {
        if (is_word(name, length, catalog->counters[i].name))
            return &catalog->counters[i];
    }
    return NULL;
}

static bool is_in_hardware(const struct sdk_counter_info *counter)
{
    return counter->block && *counter->block;
}

const struct sdk_counter_info *catalog_find_accumulated(const struct catalog *catalog,
                                                        const char *name)
{
    size_t length = strlen(name), suffix = strlen(ACCUMULATED_SUFFIX);
    if (length <= suffix || strcmp(name + length - suffix, ACCUMULATED_SUFFIX) != 0)
        return NULL;
    const struct sdk_counter_info *level = catalog_find(catalog, name, length - suffix);
    return level && is_in_hardware(level) ? level : NULL;
}

static uint64_t claim(struct hardware *hardware, const struct sdk_counter_info *counter,
                      bool is_accumulator)
{
    for (unsigned i = 0; i < hardware->count; i++) {
        if (hardware->items[i].counter == counter &&
            hardware->items[i].is_accumulator == is_accumulator)
            return UINT64_C(1) << i;
    }
    struct blocks *blocks = &hardware->blocks;
    unsigned block = 0;
    while (block < blocks->count && strcmp(hardware->block_names[block], counter->block) != 0)
        block++;
    if (block == BLOCK_LIMIT ||
        hardware->count == sizeof hardware->items / sizeof *hardware->items) {
        hardware->has_overflowed = true;
        return 0;
    }
    uint64_t bit = UINT64_C(1) << hardware->count;
    hardware->items[hardware->count].counter = counter;
    hardware->items[hardware->count++].is_accumulator = is_accumulator;
    hardware->block_names[block] = counter->block;
    blocks->count += block == blocks->count;
    blocks->slots[block] = slots_of(counter->block);
    blocks->counters[block] |= bit;
    return bit;
}

struct analysis {
    const struct catalog *catalog;
    struct hardware *hardware;
    struct makeup makeup;
    const char *unread[DEPTH_LIMIT]; /* of each expression that is open */
    unsigned depth;
    bool is_accumulating; /* for the next name */
};

/* An accumulator takes a slot beside its level. */
static void take_counter(struct analysis *analysis, const struct sdk_counter_info *counter)
{
    if (is_in_hardware(counter)) {
        analysis->makeup.hardware |= claim(analysis->hardware, counter, false);
        if (analysis->is_accumulating)
            analysis->makeup.hardware |= claim(analysis->hardware, counter, true);
    } else if (!(counter->flags & SDK_IS_CONSTANT) && counter->expression &&
               analysis->depth < DEPTH_LIMIT) {
        analysis->unread[analysis->depth++] = counter->expression;
    }
    analysis->is_accumulating = false;
}

/* Dividing by a number, as for KiB, leaves a sum a sum. */
static void take_token(struct analysis *analysis)
{
    const char *text = analysis->unread[analysis->depth - 1];
    size_t length = formula_name_length(text, strlen(text));
    analysis->unread[analysis->depth - 1] += length ? length : 1;
    const struct sdk_counter_info *counter =
        length ? catalog_find(analysis->catalog, text, length) : NULL;
    if (counter)
        take_counter(analysis, counter);
    else if (is_word(text, length, "accumulate"))
        analysis->is_accumulating = true;
    else if (is_word(text, length, "avr") || is_word(text, length, "min") ||
             is_word(text, length, "max") ||
             (*text == '/' && !strspn(text + 1 + strspn(text + 1, " "), "0123456789")))
        analysis->makeup.is_level = true;
}

struct makeup catalog_analyse(const struct catalog *catalog, const struct sdk_counter_info *counter,
                              bool is_accumulated, struct hardware *hardware)
{
    struct analysis analysis = {catalog, hardware, .is_accumulating = is_accumulated};
    take_counter(&analysis, counter);
    while (analysis.depth) {
        if (*analysis.unread[analysis.depth - 1])
            take_token(&analysis);
        else
            analysis.depth--;
    }
    analysis.makeup.is_level |= !analysis.makeup.hardware;
    return analysis.makeup;
}
