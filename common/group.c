/* Finds groups, and hands them to the host. */
#include "group.h"

#include "plugin_files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".group"
#define INPUT_PREFIX "input:"

bool group_is_path(const char *name)
{
    return strpbrk(name, "/.");
}

bool group_next_name(const char **list, char name[GROUP_PATH_SIZE])
{
    const char *start = *list + strspn(*list, ", \t");
    bool may_have_blanks = strcspn(start, "/.") < strcspn(start, ",");
    size_t length = strcspn(start, may_have_blanks ? "," : ", \t");
    *list = start + length;
    while (length && strchr(" \t", start[length - 1]))
        length--;
    snprintf(name, GROUP_PATH_SIZE, "%.*s", (int)length, start);
    return length;
}

/* The shelf's directories in the order of search. False past the last. */
static bool directory_at(const struct group_shelf *shelf, size_t index, char path[GROUP_PATH_SIZE])
{
    size_t variant_count = 0;
    while (shelf->variants && shelf->variants[variant_count])
        variant_count++;
    if (index > variant_count)
        return false;
    const char *variant = index < variant_count ? shelf->variants[index] : "";
    const char *slash = *variant ? "/" : "";
    if (shelf->directory)
        return snprintf(path, GROUP_PATH_SIZE, "%s%s%s", shelf->directory, slash, variant) <
               GROUP_PATH_SIZE;
    char plugin[PATH_MAX];
    if (!plugin_directory(plugin))
        return false;
    return snprintf(path, GROUP_PATH_SIZE, "%s/groups/%s%s%s", plugin, shelf->backend, slash,
                    variant) < GROUP_PATH_SIZE;
}

/* The index of the first directory that has the group, or -1. */
static int find_on_shelf(const struct group_shelf *shelf, const char *name,
                         char path[GROUP_PATH_SIZE])
{
    for (int i = 0; directory_at(shelf, (size_t)i, path); i++) {
        size_t length = strlen(path), room = GROUP_PATH_SIZE - length;
        if ((size_t)snprintf(path + length, room, "/%s" SUFFIX, name) < room &&
            access(path, F_OK) == 0)
            return i;
    }
    return -1;
}

/* Where the config file has ~/, no shell has expanded it. */
static bool make_absolute(const char *name, char path[GROUP_PATH_SIZE])
{
    char directory[PATH_MAX];
    bool is_at_home = strncmp(name, "~/", 2) == 0;
    const char *base = is_at_home     ? getenv("HOME")
                       : *name != '/' ? getcwd(directory, sizeof directory)
                                      : NULL;
    return snprintf(path, GROUP_PATH_SIZE, "%s%s%s", base ? base : "", base ? "/" : "",
                    base && is_at_home ? name + 2 : name) < GROUP_PATH_SIZE;
}

/* Returns what went wrong. A pipe would block, and be empty for the next process. */
static const char *read_file(struct group *group, size_t *length)
{
    int descriptor = open(group->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
        return strerror(errno);
    struct stat status;
    const char *problem = NULL;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
        problem = "it is not a regular file";
    for (ssize_t part = 1; !problem && part;) {
        part = read(descriptor, group->text + *length, sizeof group->text - *length);
        if (part >= 0)
            *length += (size_t)part;
        else if (errno != EINTR)
            problem = strerror(errno);
    }
    close(descriptor);
    return problem;
}

static void take_name(struct group *group)
{
    const char *slash = strrchr(group->path, '/'), *file = slash ? slash + 1 : group->path;
    const char *dot = strrchr(file, '.');
    size_t length = dot && dot > file ? (size_t)(dot - file) : strlen(file);
    snprintf(group->name, sizeof group->name, "%.*s", (int)length, file);
}

int group_load(struct group *group, const struct group_shelf *shelf, const char *name)
{
    group->event_count = group->formula_count = 0;
    group->error[0] = '\0';
    if (!group_is_path(name) && find_on_shelf(shelf, name, group->path) < 0) {
        snprintf(group->error, sizeof group->error, "unknown group '%.200s'", name);
        return PMTAP_E_ABSENT;
    }
    size_t length = 0;
    const char *problem = group_is_path(name) && !make_absolute(name, group->path)
                              ? "its path is too long"
                              : read_file(group, &length);
    if (problem) {
        snprintf(group->error, sizeof group->error, "cannot read the group %.500s: %s", group->path,
                 problem);
        return PMTAP_E_CONFIG;
    }
    take_name(group);
    if (!group_parse(group, length))
        return PMTAP_E_CONFIG;
    if (!group->absent)
        return PMTAP_OK;
    snprintf(group->error, sizeof group->error, "absent: %s", group->absent);
    return PMTAP_E_UNSUPPORTED;
}

void group_reject(const struct group *group, int status, const char *name, const pmtap_host *host,
                  const char *key)
{
    if (status == PMTAP_E_ABSENT)
        host->reject(host, key, "unknown group", name);
    else
        host->reject(host, key, group->error, NULL);
}

bool group_load_or_reject(struct group *group, const struct group_shelf *shelf, const char *name,
                          const pmtap_host *host, const char *key)
{
    int status = group_load(group, shelf, name);
    if (status < 0)
        group_reject(group, status, name, host, key);
    return status == PMTAP_OK;
}

static int is_group_file(const struct dirent *file)
{
    const char *dot = strchr(file->d_name, '.');
    return dot && dot > file->d_name && strcmp(dot, SUFFIX) == 0;
}

void group_offer(const struct group_shelf *shelf, pmtap_offer offer, void *listener)
{
    struct group *group = malloc(sizeof *group);
    char directory[GROUP_PATH_SIZE];
    for (int place = 0; group && directory_at(shelf, (size_t)place, directory); place++) {
        struct dirent **files = NULL;
        int count = scandir(directory, &files, is_group_file, versionsort);
        for (int i = 0; i < count; i++) {
            char *name = files[i]->d_name;
            *strchr(name, '.') = '\0';
            if (find_on_shelf(shelf, name, group->path) == place)
                offer(listener, name, group_load(group, shelf, name) ? group->error : group->help);
            free(files[i]);
        }
        free(files);
    }
    free(group);
}

void group_anchor_paths(const pmtap_host *host, const char *backend, const char *key,
                        pmtap_offer set, void *listener)
{
    char name[GROUP_PATH_SIZE], path[GROUP_PATH_SIZE], *value = NULL;
    size_t length = 0;
    const char *list = host->option(host, key), *comma = "";
    FILE *out = list ? open_memstream(&value, &length) : NULL;
    if (!out)
        return;
    bool has_changed = false;
    for (; group_next_name(&list, name); comma = ",") {
        bool moves =
            group_is_path(name) && *name != '/' && make_absolute(name, path) && !strchr(path, ',');
        fprintf(out, "%s%s", comma, moves ? path : name);
        has_changed |= moves;
    }
    snprintf(name, sizeof name, "PMTAP_%s_%s", backend, key);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter >= 'a' && *letter <= 'z' ? *letter - 'a' + 'A' : *letter);
    if (fclose(out) == 0 && has_changed)
        set(listener, name, value);
    free(value);
}

void group_define_formula(const struct group *group, const struct group_formula *formula,
                          const pmtap_host *host, const char *const *chosen)
{
    char keys[GROUP_EVENT_LIMIT][sizeof INPUT_PREFIX + GROUP_ALIAS_MAX];
    pmtap_attribute attributes[GROUP_EVENT_LIMIT + 8] = {{"group", group->name},
                                                         {"formula", formula->text}};
    pmtap_attribute *next = attributes + 2;
    const pmtap_attribute optional[] = {{"unit", formula->unit},
                                        {"role", formula->role},
                                        {"roof", formula->roof},
                                        {"peak", formula->peak}};
    for (size_t i = 0; i < sizeof optional / sizeof *optional; i++)
        if (optional[i].text)
            *next++ = optional[i];
    for (unsigned i = 0; i < group->event_count; i++) {
        if (!(formula->needs >> i & 1))
            continue;
        snprintf(keys[i], sizeof keys[i], INPUT_PREFIX "%s", group->events[i].alias);
        *next++ = (pmtap_attribute){keys[i], chosen[i] ? chosen[i] : group->events[i].choices[0]};
    }
    if (formula->help) /* last, because the host leaves out what does not fit */
        *next = (pmtap_attribute){"help", formula->help};
    host->define(host, "formula", formula->title, 0, attributes);
}

void group_define(const struct group *group, const pmtap_host *host, const char *const *chosen)
{
    for (unsigned i = 0; i < group->formula_count; i++)
        group_define_formula(group, &group->formulas[i], host, chosen);
}

void group_warn_of_split(const struct group_formula *formula, const pmtap_host *host)
{
    char line[512];
    snprintf(line, sizeof line,
             "the events of '%.200s' cannot all count at once here, so it combines estimates from "
             "different times",
             formula->title);
    host->log(host, PMTAP_E_FULL, line);
}
