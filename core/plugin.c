#include "plugin.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "settings.h"
#include "system.h"

#define SUFFIX ".so"

/* The build's backends that auto would load only to pass over, each ended by a zero byte. */
#ifndef PMTAP_NEVER_AUTO
#define PMTAP_NEVER_AUTO ""
#endif

_Static_assert(PMTAP_ABI_MAJOR == 1, "a message below names the version");

struct pmtap_plugins pmtap_plugins;
static const pmtap_entry *linked_entries;
static const char not_installed[] = "it is not there";

static struct {
    bool is_wanted, has_found;
    char cause[PMTAP_MESSAGE_SIZE / 2]; /* of the last failure */
} automatic;

static bool is_backend_name(const char *name)
{
    size_t length = name ? strlen(name) : 0;
    return length && length <= 32 && name[0] >= 'a' && strcmp(name, "schedule") != 0 &&
           strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789") == length;
}

/* Copies the entry's table, so that fields it does not know are zero. Returns what is wrong. */
static const char *copy_table(pmtap_entry entry, pmtap_backend *table)
{
    const pmtap_backend *theirs = entry(PMTAP_ABI_MAJOR);
    if (!theirs)
        return "it declines version 1 of the plugin ABI, which pmtap has";
    if (theirs->abi_major != PMTAP_ABI_MAJOR) {
        static char text[96];
        snprintf(text, sizeof text,
                 "it was built for version %u of the plugin ABI, and pmtap has version %u",
                 theirs->abi_major, PMTAP_ABI_MAJOR);
        return text;
    }
    if (theirs->size < offsetof(pmtap_backend, version) || theirs->size % sizeof(void *))
        return "its table has an impossible size";
    memset(table, 0, sizeof *table);
    memcpy(table, theirs, pmtap_min(theirs->size, sizeof *table));
    return is_backend_name(table->name) ? NULL : "its name is not of the form [a-z][a-z0-9]*";
}

static const char *admit(pmtap_entry entry, bool by_auto)
{
    pmtap_backend table;
    const char *problem = copy_table(entry, &table);
    if (problem || (by_auto && !(table.flags & PMTAP_BACKEND_AUTO)))
        return problem;
    PMTAP_EACH_PLUGIN (plugin) {
        if (strcmp(plugin->table.name, table.name) == 0)
            return NULL;
    }
    if (pmtap_plugins.count == PMTAP_PLUGIN_LIMIT)
        return "there are too many backends";
    struct pmtap_plugin *plugin = &pmtap_plugins.all[pmtap_plugins.count++];
    *plugin = (struct pmtap_plugin){.table = table};
    pmtap_host_init(&plugin->host, by_auto ? PMTAP_HOST_CHOSEN_BY_AUTO : 0);
    return NULL;
}

static const char *load_file(const char *path, bool by_auto)
{
    const char *problem = NULL;
    void *library = pmtap_load_library(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE, &problem);
    if (!library)
        return problem;
    pmtap_entry entry;
    *(void **)&entry = dlsym(library, "pmtap_plugin_entry");
    return entry ? admit(entry, by_auto) : "it has no pmtap_plugin_entry";
}

/* Copies the next of the directories in `list`, and moves `list` past it. False at the end. */
static bool next_directory(const char **list, char item[PMTAP_PATH_SIZE])
{
    *list += strspn(*list, ":");
    size_t length = pmtap_min(strcspn(*list, ":"), PMTAP_PATH_SIZE - 1);
    memcpy(item, *list, length);
    item[length] = '\0';
    *list += length;
    return length;
}

static pmtap_entry find_linked(const char *name)
{
    pmtap_backend table;
    for (const pmtap_entry *entry = linked_entries; *entry; entry++) {
        if (!copy_table(*entry, &table) && strcmp(table.name, name) == 0)
            return *entry;
    }
    return NULL;
}

static bool find_installed(const char *name, char path[PMTAP_PATH_SIZE])
{
    for (const char *list = pmtap_settings.plugin_path; next_directory(&list, path);) {
        size_t length = strlen(path);
        snprintf(path + length, PMTAP_PATH_SIZE - length, "/%.32s" SUFFIX, name);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static void keep_cause(const char *cause)
{
    snprintf(automatic.cause, sizeof automatic.cause, "%s", cause);
}

/* Not alphasort, whose order depends on the locale. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static void offer_directory(const char *path, pmtap_offer offer, void *listener)
{
    struct dirent **files;
    int count = scandir(path, &files, NULL, by_name);
    for (int i = 0; i < count; i++) {
        char *suffix = strchr(files[i]->d_name, '.');
        if (suffix && strcmp(suffix, SUFFIX) == 0) {
            *suffix = '\0';
            if (is_backend_name(files[i]->d_name))
                offer(listener, files[i]->d_name, NULL);
        }
        free(files[i]);
    }
    if (count >= 0)
        free(files);
    else if (!automatic.cause[0])
        keep_cause(pmtap_error_text(errno));
}

void pmtap_plugins_offer(pmtap_offer offer, void *listener)
{
    pmtap_backend table;
    char directory[PMTAP_PATH_SIZE];
    for (const pmtap_entry *entry = linked_entries; entry && *entry; entry++) {
        const char *problem = copy_table(*entry, &table);
        if (problem)
            pmtap_warn(PMTAP_E_UNSUPPORTED, "cannot use a linked backend: %s", problem);
        else
            offer(listener, table.name, NULL);
    }
    const char *list = linked_entries ? "" : pmtap_settings.plugin_path;
    while (next_directory(&list, directory))
        offer_directory(directory, offer, listener);
}

static const char *where_backends_are(void)
{
    return linked_entries ? "this program" : pmtap_settings.plugin_path;
}

static void complain_of_unknown(const struct pmtap_setting *setting, const char *name)
{
    struct pmtap_nearest nearest = {.word = name};
    pmtap_nearest_offer(&nearest, "auto", NULL);
    pmtap_nearest_offer(&nearest, "none", NULL);
    pmtap_plugins_offer(pmtap_nearest_offer, &nearest);
    char what[PMTAP_MESSAGE_SIZE / 2];
    snprintf(what, sizeof what, "%.400s has no backend", where_backends_are());
    pmtap_config_suggest(setting, what, &nearest);
}

/* Returns what is wrong. */
static const char *load(const char *name, bool by_auto)
{
    char path[PMTAP_PATH_SIZE];
    if (linked_entries) {
        pmtap_entry entry = find_linked(name);
        return entry ? admit(entry, by_auto) : not_installed;
    }
    if (strpbrk(name, "/.")) {
        if (!pmtap_absolute_path(name, path))
            return "its path is too long";
    } else if (!is_backend_name(name) || !find_installed(name, path)) {
        return not_installed;
    }
    return load_file(path, by_auto);
}

static void load_named(const char *name)
{
    const struct pmtap_setting *setting = pmtap_config_find("", "backends");
    const char *problem = load(name, false);
    if (!problem)
        return;
    pmtap_plugins.has_failure = true;
    if (problem == not_installed)
        complain_of_unknown(setting, name);
    else
        pmtap_config_complain(setting, "cannot load backend '%.300s': %s%s", name, problem,
                              strchr(name, ' ') ? "; is a comma missing?" : "");
}

static void load_by_auto(void *unused_listener, const char *name, const char *unused_help)
{
    (void)unused_listener, (void)unused_help;
    for (const char *known = PMTAP_NEVER_AUTO; !linked_entries && *known;
         known += strlen(known) + 1) {
        if (strcmp(known, name) == 0)
            return;
    }
    const char *problem = load(name, true);
    if (problem) {
        keep_cause(problem);
        pmtap_warn(PMTAP_OK, "backend %s was not loaded: %s", name, problem);
    } else if (pmtap_plugins.count) {
        automatic.has_found = true;
    }
}

bool pmtap_plugins_warn_if_lost(const char *name)
{
    const char *problem = automatic.is_wanted ? load(name, true) : NULL;
    if (problem && automatic.has_found)
        pmtap_warn(PMTAP_E_ABSENT,
                   "the [%s] settings have no effect: that backend could not be loaded "
                   "from %.400s: %s",
                   name, where_backends_are(), problem);
    else if (automatic.is_wanted && !problem)
        pmtap_warn(PMTAP_E_ABSENT, "the [%s] settings have no effect: add it to backends", name);
    return problem;
}

void pmtap_plugins_load(const pmtap_entry *linked)
{
    linked_entries = linked;
    pmtap_plugins.count = 0;
    pmtap_plugins.has_failure = automatic.is_wanted = false;
    automatic.has_found = linked; /* a program may link none on purpose */
    automatic.cause[0] = '\0';
    char name[PMTAP_PATH_SIZE];
    for (const char *list = pmtap_settings.backends; pmtap_next_backend(&list, name);) {
        if (strcmp(name, "auto") == 0)
            automatic.is_wanted = true;
        else if (strcmp(name, "none") != 0)
            load_named(name);
    }
    if (automatic.is_wanted)
        pmtap_plugins_offer(load_by_auto, NULL);
    if (automatic.is_wanted && !automatic.has_found) {
        pmtap_plugins.has_failure = true;
        pmtap_warn(PMTAP_E_ABSENT,
                   "counters are missing: no backend could be loaded from plugin_path %.400s: %s",
                   pmtap_settings.plugin_path,
                   automatic.cause[0] ? automatic.cause : "it holds none that auto takes");
    }
    pmtap_plugins_check_keys();
}
