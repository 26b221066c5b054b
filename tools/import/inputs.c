#include "import/inputs.h"

#include "reader/memory.h"

#include <inttypes.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_path(const struct inputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (strcmp(inputs->items[i]->path, path) == 0)
            return true;
    return false;
}

/* msprof and torch_npu put it in a directory's name, and not in the CSV. 0 if there is none. */
static uint32_t pid_in(const char *path)
{
    regex_t pattern;
    regmatch_t parts[3];
    if (regcomp(&pattern,
                "/PROF_[0-9]{6}_[0-9]{17}_([0-9]+)[A-Za-z]{8}/|_([0-9]+)_[0-9]{17}_ascend_pt/",
                REG_EXTENDED) != 0)
        return 0;
    uint64_t pid = 0;
    if (regexec(&pattern, path, COUNT_OF(parts), parts, 0) == 0)
        pid = strtoull(path + parts[parts[1].rm_so < 0 ? 2 : 1].rm_so, NULL, 10);
    regfree(&pattern);
    return pid <= INT32_MAX ? (uint32_t)pid : 0;
}

static void add_export(struct inputs *inputs, const char *path,
                       const struct source_options *options, struct lines *errors,
                       struct lines *empties)
{
    struct input *input = allocate(1, sizeof *input);
    input->path = realpath(path, NULL);
    input->path = input->path ? input->path : string_format("%s", path);
    bool is_new = !has_path(inputs, input->path);
    char *error = is_new ? import_source_open(&input->source, path, options) : NULL;
    if (is_new && !error) {
        input->source.pid = input->source.pid ? input->source.pid : pid_in(input->path);
        inputs->items = array_extend(inputs->items, inputs->count, sizeof(struct input *));
        inputs->items[inputs->count++] = input;
        return;
    }
    if (error)
        lines_add(input->source.is_empty ? empties : errors, "%s", error);
    free(error);
    free(input->path);
    free(input);
}

void inputs_add(struct inputs *inputs, const char *path, const struct source_options *options,
                struct lines *errors, struct lines *empties)
{
    struct lines found = {0};
    char *error = source_find(path, &found);
    if (error)
        lines_add(errors, "%s", error);
    for (size_t i = 0; i < found.count; i++)
        add_export(inputs, found.items[i], options, errors, empties);
    lines_free(&found);
    free(error);
}

void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        import_source_close(&inputs->items[i]->source);
        free(inputs->items[i]->path);
        free(inputs->items[i]);
    }
    free(inputs->items);
    *inputs = (struct inputs){0};
}

void input_describe(const struct input *input, const pmtap_host *host, uint64_t rows,
                    uint64_t begin_ns, uint64_t end_ns)
{
    const uint64_t numbers[] = {rows, begin_ns, end_ns};
    char texts[COUNT_OF(numbers)][24];
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        snprintf(texts[i], sizeof texts[i], "%" PRIu64, numbers[i]);
    const pmtap_attribute attributes[] = {{"format", input->source.format},
                                          {"rows", texts[0]},
                                          {"begin_ns", texts[1]},
                                          {"end_ns", texts[2]},
                                          {NULL, NULL}};
    host->define(host, "import", input->path, 0, attributes);
}
