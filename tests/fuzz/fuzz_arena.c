/* Recovery from an arena. Whatever it accepts must give a recording that can be reported, since the
 * arena is then removed.
 *
 * An arena is large and nearly all zero, so an input lists only the other words: an outline, the
 * patches, and then the file that the process wrote itself. */
#include "fuzz.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/salvage.h"

enum { WORD = sizeof(uint64_t), ALIGNMENT = 64, NEARBY = 32 };

struct __attribute__((packed)) outline {
    uint16_t words, patch_count;
};

struct __attribute__((packed)) patch {
    uint16_t index;
    uint8_t word[WORD];
};

/* Returns where the process's own file starts, or 0 if the input is malformed. */
static size_t read_outline(const uint8_t *data, size_t size, struct outline *outline)
{
    if (size < sizeof *outline)
        return 0;
    memcpy(outline, data, sizeof *outline);
    size_t end = sizeof *outline + outline->patch_count * sizeof(struct patch);
    return outline->patch_count && end <= size ? end : 0;
}

/* Changes one word in place, sets one near it, or gives it the value of another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    struct outline outline;
    if (!read_outline(data, size, &outline))
        return LLVMFuzzerMutate(data, size, max_size);
    struct patch *patches = (struct patch *)(data + sizeof outline);
    struct patch *patch = &patches[rand_r(&seed) % outline.patch_count];
    int way = rand_r(&seed) % 64;
    if (way == 0) {
        LLVMFuzzerMutate((uint8_t *)&outline, sizeof outline.words, sizeof outline.words);
    } else if (way < 8) {
        memmove(patch->word, patches[rand_r(&seed) % outline.patch_count].word, WORD);
    } else if (way < 24 && size + sizeof *patch <= max_size && outline.patch_count < UINT16_MAX) {
        memmove(patch + 1, patch, (size_t)(data + size - (uint8_t *)patch));
        size += sizeof *patch;
        outline.patch_count++;
        patch[1] =
            (struct patch){(uint16_t)(patch->index + rand_r(&seed) % NEARBY - NEARBY / 2), {0}};
        patch[1].word[rand_r(&seed) % WORD] = (uint8_t)rand_r(&seed);
    } else {
        LLVMFuzzerMutate(patch->word, WORD, WORD);
    }
    memcpy(data, &outline, sizeof outline);
    return size;
}

static int append(void *stream, const void *bytes, size_t length)
{
    return fwrite(bytes, 1, length, stream) == length ? 0 : ENOMEM;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct outline outline;
    size_t own_start = read_outline(data, size, &outline);
    if (!own_start)
        return 0;
    size_t arena_size = (size_t)outline.words * WORD, length;
    void *arena;
    REQUIRE(posix_memalign(&arena, ALIGNMENT, arena_size) == 0);
    memset(arena, 0, arena_size);
    const struct patch *patches = (const struct patch *)(data + sizeof outline);
    for (size_t i = 0; i < outline.patch_count; i++) {
        if (patches[i].index < outline.words)
            memcpy((uint64_t *)arena + patches[i].index, patches[i].word, WORD);
    }

    char *recording;
    struct source own_file = source_in_memory(data + own_start, size - own_start);
    struct pmtap_output output = {.write = append, .descriptor = -1};
    output.sink = open_memstream(&recording, &length);
    int error = pmtap_salvage(arena, arena_size, own_file.size ? &own_file : NULL, output);
    fclose(output.sink);
    REQUIRE(error == 0 || error == EBADMSG);
    if (!error)
        REQUIRE(run_commands((const uint8_t *)recording, length, true));
    free(recording);
    free(arena);
    return 0;
}
