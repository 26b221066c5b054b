#include "import/join.h"

#include "analysis/devices/imports.h"
#include "import/captures.h"
#include "import/joined_file.h"
#include "reader/memory.h"

#include <stdlib.h>

struct join {
    struct recording own; /* a view of the recording, without an earlier join */
    struct profile profile;
    char *directory, *name; /* of the joined file */
    struct names earlier;   /* the paths of the exports that are joined so far */
    struct fits fits;
    struct import_outcome *outcome;
};

static void name_file(struct join *join, const struct recording *recording)
{
    bool has_join = join->own.file_count < recording->file_count;
    const char *path = recording->files[has_join ? join->own.file_count : 0].path;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    size_t stem = strlen(name) - (has_recording_name(name) ? strlen(RECORDING_EXTENSION) : 0);
    join->directory = slash ? string_format("%.*s", (int)(slash - path) + (slash == path), path)
                            : string_format(".");
    join->name = has_join ? string_format("%s", name)
                          : string_format("%.*s-joined" RECORDING_EXTENSION, (int)stem, name);
}

static void list_earlier(struct join *join, const struct recording *recording)
{
    struct profile profile;
    struct import import;
    recording_peek(recording, &profile);
    for (size_t i = 0; i < profile.object_count; i++)
        if (import_of(&profile.objects[i], &import))
            names_add(&join->earlier, import.path);
    profile_free(&profile);
}

static bool join_open(struct join *join, const struct recording *recording,
                      struct import_outcome *outcome)
{
    *join = (struct join){.own = *recording, .outcome = outcome};
    while (join->own.file_count &&
           recording->files[join->own.file_count - 1].origin == ORIGIN_JOINED)
        join->own.file_count--;
    if (recording->files->origin == ORIGIN_IMPORTED) {
        lines_add(&outcome->errors, "%s", "cannot join to a recording that is itself an import");
        return false;
    }
    if (join->own.file_count && recording_peek(&join->own, &join->profile)) {
        name_file(join, recording);
        list_earlier(join, recording);
        return true;
    }
    lines_add(&outcome->errors, "cannot join to pid %u: its own recording is missing or damaged",
              recording->process.pid);
    return false;
}

static void join_close(struct join *join)
{
    names_free(&join->earlier);
    fits_free(&join->fits);
    profile_free(&join->profile);
    free(join->directory);
    free(join->name);
}

static bool has_ended(const struct recording *recording, struct import_outcome *outcome)
{
    if (recording->ended == ENDED_RUNNING)
        lines_add(&outcome->errors, "cannot join to pid %u: it is still running",
                  recording->process.pid);
    return recording->ended != ENDED_RUNNING;
}

static void write_join(struct join *join, size_t missing)
{
    struct joined_file file = {&join->own, &join->profile, &join->fits, missing};
    publish(&(struct publication){join->directory, join->name, join->profile.process.recording,
                                  &file, joined_file_write},
            join->outcome);
}

static size_t troubles_of(const struct import_outcome *outcome)
{
    return outcome->errors.count + outcome->warnings.count + outcome->exports.count;
}

/* Returns whether the recording names any. */
static bool join_own_captures(struct join *join, const struct source_options *options)
{
    const struct profile *profile = &join->profile;
    struct inputs inputs = {0};
    size_t missing = 0;
    bool names_any = false;
    for (size_t i = 0; i < profile->object_count; i++) {
        const struct profile_object *capture = &profile->objects[i];
        if (!is_capture(capture))
            continue;
        names_any = true;
        if (!has_ended(&join->own, join->outcome))
            break;
        size_t next = inputs.count, troubles = troubles_of(join->outcome);
        capture_open(capture, join->directory, options, &inputs, join->outcome);
        for (; next < inputs.count; next++)
            outcome_add_error(join->outcome,
                              fits_add(&join->fits, profile, inputs.items[next], capture));
        missing += troubles_of(join->outcome) > troubles;
    }
    /* Captures are large, and may have been removed once they were joined. */
    if (missing && join->fits.count < join->earlier.count)
        lines_add(&join->outcome->warnings, "pid %u keeps its earlier join, which has more",
                  profile->process.pid);
    else if (join->fits.count)
        write_join(join, missing);
    inputs_free(&inputs);
    return names_any;
}

void join_captures(const struct catalog *catalog, const struct source_options *options,
                   struct import_outcome *outcome)
{
    bool has_any = false;
    for (size_t r = 0; r < catalog->run_count; r++) {
        for (size_t i = 0; i < catalog->runs[r].count; i++) {
            const struct recording *recording = catalog->runs[r].recordings[i];
            if (recording->files->origin == ORIGIN_IMPORTED)
                continue;
            struct join join;
            if (join_open(&join, recording, outcome))
                has_any |= join_own_captures(&join, options);
            join_close(&join);
        }
    }
    if (!has_any && !outcome->errors.count)
        lines_add(&outcome->errors, "%s",
                  "these recordings name no captures; to join a CSV of your own, use --into");
}

/* A rank's helpers, such as its data loaders, count only by their pid. */
static const struct recording *owner_of(const struct catalog *catalog, const struct input *input,
                                        struct import_outcome *outcome)
{
    const struct recording *with_pid = NULL, *any = NULL;
    size_t count = 0;
    for (size_t r = 0; r < catalog->run_count; r++) {
        for (size_t i = 0; i < catalog->runs[r].count; i++) {
            const struct recording *recording = catalog->runs[r].recordings[i];
            if (input->source.pid && recording->process.pid == input->source.pid)
                with_pid = recording;
            any = recording->is_helper ? any : recording;
            count += !recording->is_helper;
        }
    }
    if (with_pid || count == 1)
        return with_pid ? with_pid : any;
    char *path = text_printable(text_of(input->path));
    if (input->source.pid)
        lines_add(&outcome->errors, "%s was captured in pid %u, which has no recording here", path,
                  input->source.pid);
    else
        lines_add(&outcome->errors,
                  "%s does not say which of %zu processes it is from; use --rank, or name one "
                  "recording",
                  path, count);
    free(path);
    return NULL;
}

static void warn_of_dropped(const struct join *join)
{
    for (size_t i = 0; i < join->earlier.count; i++) {
        bool is_kept = false;
        for (size_t n = 0; n < join->fits.count; n++)
            is_kept |= text_is(join->earlier.texts[i], join->fits.items[n].input->path);
        char *path = text_printable(join->earlier.texts[i]);
        if (!is_kept)
            lines_add(&join->outcome->warnings,
                      "%s is no longer joined; name all of a process's files in one command", path);
        free(path);
    }
}

static void join_owned(const struct inputs *inputs, const struct recording **owners, size_t first,
                       struct import_outcome *outcome)
{
    const struct recording *owner = owners[first];
    size_t errors = outcome->errors.count;
    struct join join;
    bool is_open = join_open(&join, owner, outcome) && has_ended(owner, outcome);
    for (size_t i = first; i < inputs->count; i++) {
        if (owners[i] != owner)
            continue;
        owners[i] = NULL;
        if (is_open)
            outcome_add_error(outcome, fits_add(&join.fits, &join.profile, inputs->items[i], NULL));
    }
    if (outcome->errors.count == errors)
        write_join(&join, 0);
    if (outcome->errors.count == errors)
        warn_of_dropped(&join);
    join_close(&join);
}

void join_inputs(const struct catalog *catalog, const struct inputs *inputs,
                 struct import_outcome *outcome)
{
    const struct recording **owners = allocate(inputs->count, sizeof(struct recording *));
    for (size_t i = 0; i < inputs->count; i++)
        owners[i] = owner_of(catalog, inputs->items[i], outcome);
    for (size_t i = 0; i < inputs->count; i++)
        if (owners[i])
            join_owned(inputs, owners, i, outcome);
    free(owners);
}
