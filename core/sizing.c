#include "sizing.h"

#include "settings.h"

enum { WANTED_BLOCKS = 512, FEWEST_BLOCKS = 4, SHALLOW_DEPTH = 128 };

static void lower(uint64_t *value, const char *key, uint64_t lowered)
{
    if (!pmtap_config_find("", key))
        *value = lowered;
}

void pmtap_sizing_shrink_tables(void)
{
    lower(&pmtap_settings.max_paths, "max_paths", 256);
    lower(&pmtap_settings.max_names, "max_names", 256);
    lower(&pmtap_settings.max_threads, "max_threads", 8);
}

void pmtap_sizing_shrink_buffer(void)
{
    lower(&pmtap_settings.buffer_size, "buffer_size", 1 << 20);
}

void pmtap_sizing_cut_pool(struct pmtap_sizes *sizes, uint64_t bytes)
{
    bool waits = pmtap_is_word(pmtap_settings.when_full, "wait");
    /* The least that holds the deepest stack and the longest text. */
    uint64_t size = pmtap_settings.max_depth > SHALLOW_DEPTH ? 16384 : 8192;
    while (size < PMTAP_BLOCK_SIZE_MAX &&
           2 * size * pmtap_max(WANTED_BLOCKS, sizes->threads) <= bytes)
        size *= 2;
    while (!waits && bytes && size * FEWEST_BLOCKS > bytes)
        size /= 2;
    sizes->block_size = (uint32_t)size;
    sizes->blocks = (uint32_t)(bytes / size);
    /* Were every block some thread's current one, a wait could never end. */
    if (waits && bytes)
        sizes->blocks = (uint32_t)pmtap_max(sizes->blocks, sizes->threads + FEWEST_BLOCKS);
}
