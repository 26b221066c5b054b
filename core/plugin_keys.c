/* Accounts for every setting that is not the core's: it is a backend's, or a mistake. */
#include <stdio.h>
#include <string.h>

#include "plugin.h"
#include "settings.h"

/* The build's backends, each ended by a zero byte. */
#ifndef PMTAP_SHIPPED_BACKENDS
#define PMTAP_SHIPPED_BACKENDS ""
#endif

enum { SECTION_SIZE = 64 };

const pmtap_option *pmtap_plugin_option(const struct pmtap_plugin *plugin, const char *key)
{
    for (const pmtap_option *option = plugin->table.options; option && option->key; option++) {
        if (strcmp(option->key, key) == 0)
            return option;
    }
    return NULL;
}

static void offer_options(struct pmtap_nearest *nearest, const struct pmtap_plugin *plugin)
{
    for (const pmtap_option *option = plugin->table.options; option && option->key; option++)
        pmtap_settings_offer_key(nearest, plugin->table.name, option->key);
}

/* In a backend's section, its own keys are the nearest. */
static void offer_keys(struct pmtap_nearest *nearest, const struct pmtap_plugin *owner)
{
    if (!owner)
        pmtap_settings_offer(nearest);
    PMTAP_EACH_PLUGIN (plugin) {
        if (!owner || plugin == owner)
            offer_options(nearest, plugin);
    }
}

/* Those that come with pmtap are known even if their files are missing. */
static struct pmtap_nearest nearest_section(const char *section)
{
    struct pmtap_nearest nearest = {.word = section};
    for (const char *name = "schedule\0io\0" PMTAP_SHIPPED_BACKENDS; *name;
         name += strlen(name) + 1)
        pmtap_nearest_offer(&nearest, name, NULL);
    PMTAP_EACH_PLUGIN (plugin)
        pmtap_nearest_offer(&nearest, plugin->table.name, NULL);
    pmtap_plugins_offer(pmtap_nearest_offer, &nearest);
    return nearest;
}

/* Deals with a setting in a section that is not loaded, whose keys cannot be checked. After a
 * failure, an unknown section may be the lost backend's. True if the setting is in no section. */
static bool check_absent_section(const struct pmtap_setting *setting)
{
    char section[SECTION_SIZE];
    int length = (int)strcspn(setting->key, setting->is_variable ? "_" : ".");
    if (!setting->key[length])
        return true;
    snprintf(section, sizeof section, "%.*s", length, setting->key);
    struct pmtap_nearest nearest = nearest_section(section);
    if (nearest.distance == 0) {
        if (pmtap_plugins_warn_if_lost(section) && pmtap_settings.strict)
            pmtap_config_complain(setting, "its backend is missing");
    } else if (setting->is_variable) {
        return true;
    } else if (nearest.is_plausible || !pmtap_plugins.has_failure) {
        pmtap_config_suggest(setting, "unknown section", &nearest);
    }
    return false;
}

/* A slip, a name cut short or drawn out (OUT, OUTPUT_DIR), or a long part of one (EVENTS). A short
 * part, as in PMTAP_PATH, is more likely a module file's. */
static bool is_near_miss(const struct pmtap_nearest *nearest)
{
    size_t length = strlen(nearest->word), common = pmtap_min(length, strlen(nearest->best));
    return nearest->distance <= pmtap_min(3, length / 3) ||
           (length >= 3 && strncmp(nearest->word, nearest->best, common) == 0) ||
           (length >= 6 && strstr(nearest->best, nearest->word));
}

/* Variables that are not settings may share the prefix, so only a near miss is an error. */
static void check_unknown_variable(const struct pmtap_setting *setting,
                                   struct pmtap_nearest *nearest, bool is_in_section)
{
    if (!is_in_section) {
        pmtap_nearest_offer(nearest, "config", NULL);
        pmtap_nearest_offer(nearest, "site_config", NULL);
        bool names_a_file = nearest->distance == 0 && !strchr(setting->key, '.');
        if (names_a_file || !is_near_miss(nearest))
            return;
    }
    for (char *letter = nearest->best; *letter; letter++) {
        if (*letter == '.')
            *letter = '_';
        else if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    }
    pmtap_config_complain(setting, "unknown variable; did you mean PMTAP_%s?", nearest->best);
}

/* False, with a complaint, for one of the core's keys below a heading. */
static bool check_placement(const struct pmtap_setting *setting)
{
    const char *dot = strchr(setting->key, '.');
    if (!dot || !setting->line)
        return true;
    struct pmtap_setting bare = {.key = dot + 1};
    if (!pmtap_setting_is_core(&bare))
        return true;
    pmtap_config_complain(setting, "'%s' belongs above the first section", bare.key);
    return false;
}

static void check_key(struct pmtap_setting *setting)
{
    const struct pmtap_plugin *owner = NULL;
    PMTAP_EACH_PLUGIN (plugin) {
        const char *key = pmtap_setting_key_in(setting, plugin->table.name);
        const pmtap_option *option = key ? pmtap_plugin_option(plugin, key) : NULL;
        uint64_t unused_value;
        if (option) {
            pmtap_config_check_type(setting, option->type, &unused_value);
            return;
        }
        owner = key ? plugin : owner;
    }
    setting->is_rejected = true;
    bool is_in_section =
        owner || pmtap_setting_key_in(setting, "schedule") || pmtap_setting_key_in(setting, "io");
    if (!check_placement(setting) || (!is_in_section && !check_absent_section(setting)))
        return;
    struct pmtap_nearest nearest = {.word = setting->key};
    offer_keys(&nearest, owner);
    if (setting->is_variable && (nearest.is_plausible || !is_in_section))
        check_unknown_variable(setting, &nearest, is_in_section);
    else
        pmtap_config_suggest(setting, "unknown key", &nearest);
}

void pmtap_plugins_check_keys(void)
{
    struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++) {
        if (!pmtap_setting_is_core(setting))
            check_key(setting);
    }
}
