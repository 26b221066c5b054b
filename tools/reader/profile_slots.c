#include "reader/profile_slots.h"

#include "reader/memory.h"

#include <stdlib.h>

struct candidates {
    struct chunk *chunks;
    size_t count;
};

static int newest_first(const void *a, const void *b)
{
    const struct chunk *left = a, *right = b;
    return ORDER(right->header.sequence, left->header.sequence);
}

/* Takes the newest valid candidate. With `check_all`, notices damage to the older ones too. */
static void take_newest(const struct source *source, struct candidates *candidates, bool check_all,
                        struct profile *profile, struct file_state *state)
{
    array_sort(candidates->chunks, candidates->count, sizeof *candidates->chunks, newest_first);
    for (size_t i = 0; i < candidates->count && (check_all || !state->has_profile); i++) {
        const struct chunk *chunk = &candidates->chunks[i];
        uint8_t *payload = reallocate(NULL, chunk->header.length, 1);
        bool is_intact = chunk_read(source, chunk, payload);
        if (is_intact && !state->has_profile) {
            state->has_profile = is_intact = profile_parse(profile, payload, chunk->header.length);
            profile->sequence = is_intact ? chunk->header.sequence : 0;
        } else {
            free(payload);
        }
        state->is_damaged |= !is_intact;
    }
    free(candidates->chunks);
}

/* The profile's own file length predates a slot that it moved to the end. */
static bool is_padding_cut(const struct source *source, const struct chunk *profile)
{
    struct chunk padding;
    uint64_t offset = profile->offset + sizeof profile->header + profile->header.length;
    return chunk_at(source, offset, &padding) == CHUNK_CUT;
}

static void read_slots(const struct source *source, const struct pmtap_file_header *header,
                       struct profile *profile, struct file_state *state)
{
    struct candidates candidates = {0};
    for (size_t slot = 0; slot < COUNT_OF(header->profile_offset); slot++) {
        if (!header->profile_offset[slot])
            continue;
        struct chunk chunk;
        enum chunk_state found = chunk_at(source, header->profile_offset[slot], &chunk);
        if (found == CHUNK_WHOLE && chunk.header.type == PMTAP_CHUNK_PROFILE) {
            *APPEND(candidates.chunks, candidates.count) = chunk;
            state->is_cut |= is_padding_cut(source, &chunk);
        } else if (found == CHUNK_CUT) {
            state->is_cut = true;
        } else {
            state->is_damaged = true;
        }
    }
    take_newest(source, &candidates, true, profile, state);
}

static void scan_file(const struct source *source, struct profile *profile,
                      struct file_state *state)
{
    struct candidates candidates = {0};
    struct chunk_scan scan = chunk_scan_start(source);
    for (struct chunk chunk; chunk_scan_next(&scan, &chunk);)
        if (chunk.header.type == PMTAP_CHUNK_PROFILE)
            *APPEND(candidates.chunks, candidates.count) = chunk;
    state->is_cut |= scan.is_cut;
    state->is_damaged |= scan.gaps > 0;
    state->has_unknown_chunks = scan.not_understood > 0;
    take_newest(source, &candidates, false, profile, state);
}

struct file_state profile_load(const struct source *source, struct profile *profile)
{
    *profile = (struct profile){0};
    struct pmtap_file_header header;
    struct file_state state = {.header = source_header(source, &header)};
    if (state.header == HEADER_FOREIGN || state.header == HEADER_TOO_NEW)
        return state;
    state.is_cut = source->size < header.header_size;
    state.is_damaged = state.header == HEADER_DAMAGED && !state.is_cut;

    read_slots(source, &header, profile, &state);
    if (!state.has_profile)
        scan_file(source, profile, &state);
    state.has_shrunk = source->size < profile->process.file_length;
    state.is_cut |= state.has_shrunk;
    state.has_id = state.has_profile || state.header == HEADER_VALID;
    memcpy(state.id, state.has_profile ? profile->process.recording : header.recording,
           sizeof state.id);
    return state;
}
