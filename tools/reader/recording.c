#include "reader/recording.h"

#include "reader/liveness.h"
#include "reader/memory.h"

#include <stdlib.h>

const char *ended_name(enum ended ended)
{
    static const char *const names[ENDED_KINDS] = {"clean", "recovered", "truncated", "running"};
    return names[ended];
}

static int finality(const struct recording_file *file)
{
    uint32_t ending = file->process.ending;
    return ending == PMTAP_ENDING_CLEAN ? 2 : ending == PMTAP_ENDING_RECOVERED;
}

static bool is_newer(const struct recording_file *a, const struct recording_file *b)
{
    const int orders[] = {
        ORDER(a->state.has_profile, b->state.has_profile), ORDER(finality(a), finality(b)),
        ORDER(a->process.end_ticks, b->process.end_ticks), ORDER(a->sequence, b->sequence),
        ORDER(b->state.is_cut, a->state.is_cut),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i] > 0;
    return false;
}

static struct recording_file *newest_file(const struct recording *recording)
{
    struct recording_file *newest = recording->files;
    for (size_t i = 1; i < recording->file_count; i++)
        if (is_newer(&recording->files[i], newest))
            newest = &recording->files[i];
    return newest;
}

const char *recording_file_name(const struct recording *recording, size_t index)
{
    static const char descriptors[] = "/proc/self/fd/";
    const struct recording_file *file = &recording->files[index];
    bool is_in_memory = file->process.ending == PMTAP_ENDING_RECOVERED &&
                        strncmp(file->path, descriptors, strlen(descriptors)) == 0;
    return is_in_memory ? recording->arena.bytes : file->path;
}

bool recording_has_profile(const struct recording *recording)
{
    return recording->file_count && newest_file(recording)->state.has_profile;
}

static const struct {
    const char *key;
    size_t offset;
} properties[RECORDING_PROPERTIES] = {
    {"host", offsetof(struct recording, host)},
    {"command", offsetof(struct recording, command)},
    {"run_id", offsetof(struct recording, run_id)},
    {"tree", offsetof(struct recording, tree)},
    {"process", offsetof(struct recording, identity)},
    {"ancestors", offsetof(struct recording, ancestors)},
    {"arena", offsetof(struct recording, arena)},
};

struct text *recording_property(struct recording *recording, size_t number)
{
    return (struct text *)((char *)recording + properties[number].offset);
}

/* With a null profile, only frees the old values. */
static void set_properties(struct recording *recording, const struct profile *profile)
{
    for (size_t i = 0; i < RECORDING_PROPERTIES; i++) {
        struct text *value = recording_property(recording, i);
        text_free(*value);
        if (profile)
            *value = text_copy(profile_property(profile, properties[i].key));
    }
}

static void describe(struct recording *recording, const struct recording_file *file,
                     const struct profile *profile)
{
    recording->process = profile->process;
    set_properties(recording, profile);
    if (!finality(file))
        recording->ended = recording_is_alive(recording) ? ENDED_RUNNING : ENDED_TRUNCATED;
    else if (file->state.is_cut)
        recording->ended = ENDED_TRUNCATED;
    else
        recording->ended =
            file->process.ending == PMTAP_ENDING_CLEAN ? ENDED_CLEAN : ENDED_RECOVERED;
}

static void set_state(struct recording_file *file, struct file_state state,
                      const struct profile *profile)
{
    file->state = state;
    file->process = profile->process;
    file->sequence = profile->sequence;
    file->origin = profile_origin(profile);
}

static int in_timeline_order(const void *a, const void *b)
{
    const struct recording_file *left = a, *right = b;
    if (left->origin != right->origin)
        return ORDER(left->origin, right->origin);
    int order = ORDER(left->process.ending == PMTAP_ENDING_RECOVERED,
                      right->process.ending == PMTAP_ENDING_RECOVERED);
    return order ? order : strcmp(left->path, right->path);
}

struct recording recording_of_file(const char *path, struct file_state state,
                                   const struct profile *profile)
{
    struct recording recording = {0};
    struct recording_file *file = APPEND(recording.files, recording.file_count);
    file->path = string_format("%s", path);
    set_state(file, state, profile);
    if (state.has_profile)
        describe(&recording, file, profile);
    return recording;
}

void recording_absorb(struct recording *recording, struct recording *alone)
{
    struct recording_file *file = APPEND(recording->files, recording->file_count);
    *file = alone->files[--alone->file_count];
    if (file->state.has_profile && newest_file(recording) == file) {
        recording->process = alone->process;
        recording->ended = alone->ended;
        for (size_t i = 0; i < RECORDING_PROPERTIES; i++) {
            struct text older = *recording_property(recording, i);
            *recording_property(recording, i) = *recording_property(alone, i);
            *recording_property(alone, i) = older;
        }
    }
    array_sort(recording->files, recording->file_count, sizeof *file, in_timeline_order);
}

static void reload(struct recording_file *file, struct profile *profile)
{
    struct source source;
    struct file_state state = {.is_damaged = true};
    if (source_open(&source, file->path) == 0)
        state = profile_load(&source, profile);
    source_close(&source);
    state.is_damaged |= state.header != HEADER_VALID && !state.is_cut;
    set_state(file, state, profile);
}

static void warn_of(const struct recording_file *file, struct lines *warnings)
{
    char *path = text_printable(text_of(file->path));
    const char *used = file->state.has_profile ? "what is intact is used" : "it has no totals left";
    if (file->state.is_cut)
        lines_add(warnings, "%s is truncated; %s", path, used);
    else if (file->state.is_damaged)
        lines_add(warnings, "%s is damaged; %s", path, used);
    if (file->state.has_unknown_chunks)
        lines_add(warnings, "%s holds data that needs a newer pmtap", path);
    free(path);
}

/* A kill can tear the last write to a process's own file, and recovery writes the same again. */
static bool is_made_good(const struct recording *recording, const struct recording_file *file)
{
    return recording->ended == ENDED_RECOVERED && !finality(file) &&
           file->state.header == HEADER_VALID && !file->state.has_shrunk &&
           !file->state.has_unknown_chunks;
}

static void warn_of_stale_join(const struct recording *recording, struct lines *warnings)
{
    const struct recording_file *last = &recording->files[recording->file_count - 1];
    if (last->origin != ORIGIN_JOINED || newest_file(recording)->origin == ORIGIN_JOINED)
        return;
    char *path = text_printable(text_of(last->path));
    lines_add(warnings, "%s is older than its recording, and is left out; run pmtap import again",
              path);
    free(path);
}

bool recording_load(struct recording *recording, struct profile *profile, struct lines *warnings)
{
    *profile = (struct profile){0};
    struct recording_file *file = newest_file(recording);
    for (; file->state.has_profile; file = newest_file(recording)) {
        reload(file, profile);
        if (file->state.has_profile) {
            describe(recording, file, profile);
            break;
        }
    }
    /* A running process may be in the middle of a write. */
    bool is_being_written = file->state.has_profile && recording->ended == ENDED_RUNNING;
    for (size_t i = 0; i < recording->file_count && !is_being_written; i++)
        if (!is_made_good(recording, &recording->files[i]))
            warn_of(&recording->files[i], warnings);
    warn_of_stale_join(recording, warnings);
    return file->state.has_profile;
}

bool recording_peek(const struct recording *recording, struct profile *profile)
{
    *profile = (struct profile){0};
    struct recording_file file = *newest_file(recording);
    reload(&file, profile);
    return file.state.has_profile;
}

void recording_free(struct recording *recording)
{
    for (size_t i = 0; i < recording->file_count; i++)
        free(recording->files[i].path);
    free(recording->files);
    set_properties(recording, NULL);
    *recording = (struct recording){0};
}

static struct timeline_file open_timeline_file(const struct recording_file *file)
{
    struct timeline_file opened;
    opened.is_cut = source_open(&opened.source, file->path) != 0 || file->state.is_cut;
    return opened;
}

/* A join's ids mean something only with its own profile. Its stream comes first, so that the last
 * file is the one in which the process's timeline ends. */
struct timeline_input recording_open_timeline(const struct recording *recording,
                                              const struct profile *profile)
{
    struct timeline_file *files = allocate(recording->file_count, sizeof *files);
    size_t count = 0;
    if (profile_origin(profile) == ORIGIN_JOINED)
        files[count++] = open_timeline_file(newest_file(recording));
    for (size_t i = 0; i < recording->file_count && count < recording->file_count; i++)
        if (recording->files[i].origin != ORIGIN_JOINED)
            files[count++] = open_timeline_file(&recording->files[i]);
    return (struct timeline_input){profile, files, count};
}

void recording_close_timeline(struct timeline_input *input)
{
    struct timeline_file *files = (struct timeline_file *)input->files;
    for (size_t i = 0; i < input->file_count; i++)
        source_close(&files[i].source);
    free(files);
}
