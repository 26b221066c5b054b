#include "import/captures.h"

#include "analysis/placement/machines.h"
#include "import/source_files.h"
#include "report/command.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool is_capture(const struct profile_object *object)
{
    return text_is(object->type, "file") &&
           text_is(profile_attribute(object->attributes, "format"), "aclprof");
}

/* A copy of a run uses its own captures, though the original may still be there. */
static char *locate(struct text recorded, const char *directory)
{
    for (struct text tail = recorded; tail.length; text_split(&tail, '/')) {
        char *path = string_format("%s/%.*s", directory, (int)tail.length, tail.bytes);
        if (*tail.bytes != '/' && is_directory(path))
            return path;
        free(path);
    }
    return string_format("%.*s", (int)recorded.length, recorded.bytes);
}

static void ask_for_export(const char *path, struct import_outcome *outcome)
{
    char *command = string_format("msprof --export=on");
    char *output = string_format("--output=%s", path);
    append_shell_word(&command, text_of(output));
    lines_add(&outcome->exports, "%s", command);
    free(output);
    free(command);
}

/* An export may well have none if no kernel ran, and exporting again would not help. */
static void explain_no_summary(const char *path, struct import_outcome *outcome)
{
    char *output = string_format("%s/mindstudio_profiler_output", path);
    char *shown = text_printable(text_of(path));
    if (access(output, R_OK | X_OK) != 0 && errno != ENOENT)
        lines_add(&outcome->errors, "cannot read the capture %s: %s", shown, strerror(errno));
    else if (is_directory(output))
        lines_add(&outcome->warnings, "%s was exported, but has no op_summary CSV", shown);
    else
        ask_for_export(path, outcome);
    free(shown);
    free(output);
}

/* A window that opens after the program's last step has no rows, which is no failure. */
static void open_session(const char *path, const struct source_options *options,
                         struct inputs *inputs, struct import_outcome *outcome)
{
    struct lines found = {0};
    free(source_find(path, &found));
    if (found.count)
        inputs_add(inputs, path, options, &outcome->errors, &outcome->warnings);
    else
        explain_no_summary(path, outcome);
    lines_free(&found);
}

static int is_session(const struct dirent *entry)
{
    return strncmp(entry->d_name, "PROF_", strlen("PROF_")) == 0;
}

void capture_open(const struct profile_object *capture, const char *directory,
                  const struct source_options *options, struct inputs *inputs,
                  struct import_outcome *outcome)
{
    char *path = locate(capture->name, directory), *shown = text_printable(text_of(path));
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_session, alphasort);
    if (count < 0)
        lines_add(&outcome->errors, "cannot read the capture %s: %s", shown, strerror(errno));
    else if (!count)
        lines_add(&outcome->warnings, "the capture %s is empty, as after a kill", shown);
    for (int i = 0; i < count; i++) {
        char *session = string_format("%s/%s", path, entries[i]->d_name);
        if (is_directory(session))
            open_session(session, options, inputs, outcome);
        free(session);
        free(entries[i]);
    }
    free(entries);
    free(shown);
    free(path);
}

bool capture_has_device(const struct profile_object *capture, uint32_t *number)
{
    struct text numbers = profile_attribute(capture->attributes, "devices");
    if (*number == SOURCE_UNNUMBERED) {
        uint64_t only = number_in(numbers, 10);
        *number = only < SOURCE_UNNUMBERED ? (uint32_t)only : SOURCE_UNNUMBERED;
        return true;
    }
    bool has_it = !numbers.length; /* the backend could not tell */
    while (numbers.length)
        has_it |= number_in(text_split(&numbers, ','), 10) == *number;
    return has_it;
}

bool capture_lead(const struct profile_object *capture, int64_t *lead_ns)
{
    struct text lead = profile_attribute(capture->attributes, "realtime_lead_ns");
    size_t sign = lead.length && *lead.bytes == '-';
    uint64_t size = number_in((struct text){lead.bytes + sign, lead.length - sign}, 10);
    if (size > INT64_MAX)
        return false;
    *lead_ns = sign ? -(int64_t)size : (int64_t)size;
    return true;
}
