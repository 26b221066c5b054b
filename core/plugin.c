#include "plugin.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "settings.h"
#include "system.h"

#define SUFFIX ".so"

struct pmtap_plugins pmtap_plugins;
static const pmtap_entry *linked_entries;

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
        return "it declines this version of pmtap";
    if (theirs->abi_major != PMTAP_ABI_MAJOR)
        return "it was built for another major version of the plugin ABI";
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
    if (problem || (by_auto && !(table.flags & PMTAP_AUTO)))
        return problem;
    PMTAP_EACH_PLUGIN (plugin) {
        if (strcmp(plugin->table.name, table.name) == 0)
            return NULL;
    }
    if (pmtap_plugins.count == PMTAP_PLUGIN_LIMIT)
        return "there are too many backends";
    struct pmtap_plugin *plugin = &pmtap_plugins.all[pmtap_plugins.count++];
    *plugin = (struct pmtap_plugin){.table = table};
    pmtap_host_init(&plugin->host, by_auto ? PMTAP_CHOSEN_BY_AUTO : 0);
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

/* Copies the item before `separator`, and moves `list` past it. False at the end. */
static bool next_item(const char **list, char separator, char item[PMTAP_PATH_SIZE])
{
    if (!**list)
        return false;
    const char *end = strchrnul(*list, separator);
    snprintf(item, PMTAP_PATH_SIZE, "%.*s", (int)(end - *list), *list);
    *list = *end ? end + 1 : end;
    return true;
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
    for (const char *list = pmtap_settings.plugin_path; next_item(&list, ':', path);) {
        size_t length = strlen(path);
        snprintf(path + length, PMTAP_PATH_SIZE - length, "/%.32s" SUFFIX, name);
        if (length && access(path, F_OK) == 0)
            return true;
    }
    return false;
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
    while (next_item(&list, ':', directory))
        offer_directory(directory, offer, listener);
}

static void complain_of_unknown(const struct pmtap_setting *setting, const char *name)
{
    struct pmtap_nearest nearest = {.word = name};
    pmtap_nearest_offer(&nearest, "auto", NULL);
    pmtap_nearest_offer(&nearest, "none", NULL);
    pmtap_plugins_offer(pmtap_nearest_offer, &nearest);
    char what[PMTAP_MESSAGE_SIZE / 2];
    snprintf(what, sizeof what, "%.400s has no backend",
             linked_entries ? "this program" : pmtap_settings.plugin_path);
    pmtap_config_suggest(setting, what, &nearest);
}

static void load_one(const char *name, bool by_auto)
{
    const struct pmtap_setting *setting = pmtap_config_find("", "backends");
    char path[PMTAP_PATH_SIZE];
    const char *problem = NULL;
    pmtap_entry entry = linked_entries ? find_linked(name) : NULL;
    if (entry)
        problem = admit(entry, by_auto);
    else if (!linked_entries && strpbrk(name, "/."))
        problem = pmtap_absolute_path(name, path) ? load_file(path, false) : "its path is too long";
    else if (!linked_entries && is_backend_name(name) && find_installed(name, path))
        problem = load_file(path, by_auto);
    else
        complain_of_unknown(setting, name);

    if (problem && by_auto)
        pmtap_warn(PMTAP_OK, "backend %s was not loaded: %s", name, problem);
    else if (problem)
        pmtap_config_complain(setting, "cannot load backend '%.300s': %s%s", name, problem,
                              strchr(name, ' ') ? "; is a comma missing?" : "");
}

static void load_by_auto(void *unused_listener, const char *name, const char *unused_help)
{
    (void)unused_listener, (void)unused_help;
    load_one(name, true);
}

void pmtap_plugins_load(const pmtap_entry *linked)
{
    linked_entries = linked;
    pmtap_plugins.count = 0;
    bool wants_auto = false;
    char name[PMTAP_PATH_SIZE];
    for (const char *list = pmtap_settings.backends; pmtap_next_backend(&list, name);) {
        if (strcmp(name, "auto") == 0)
            wants_auto = true;
        else if (strcmp(name, "none") != 0)
            load_one(name, false);
    }
    if (wants_auto)
        pmtap_plugins_offer(load_by_auto, NULL);
    if (wants_auto && !linked && !pmtap_plugins.count)
        pmtap_warn(PMTAP_OK,
                   "no backend could be loaded from %.500s, so there are no counters; "
                   "set plugin_path",
                   pmtap_settings.plugin_path);
    pmtap_plugins_check_keys();
}

int pmtap_plugins_check(void)
{
    int result = PMTAP_OK;
    PMTAP_EACH_PLUGIN (plugin) {
        int status = plugin->table.check ? plugin->table.check(&plugin->host) : PMTAP_OK;
        if (status == PMTAP_E_CONFIG ||
            (status < 0 && !result && !(plugin->host.flags & PMTAP_CHOSEN_BY_AUTO)))
            result = status;
    }
    return pmtap_config_errors() ? PMTAP_E_CONFIG : result;
}
