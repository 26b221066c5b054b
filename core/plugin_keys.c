/* Accounts for every setting that is not the core's: it is a backend's, or a mistake. */
#include <stdio.h>
#include <string.h>

#include "plugin.h"
#include "settings.h"

const pmtap_option *pmtap_plugin_option(const struct pmtap_plugin *plugin, const char *key)
{
    for (const pmtap_option *option = plugin->table.options; option && option->key; option++) {
        if (strcmp(option->key, key) == 0)
            return option;
    }
    return NULL;
}

static void offer_keys(struct pmtap_nearest *nearest)
{
    pmtap_settings_offer(nearest);
    PMTAP_EACH_PLUGIN (plugin) {
        for (const pmtap_option *option = plugin->table.options; option && option->key; option++) {
            char name[sizeof nearest->best];
            snprintf(name, sizeof name, "%s.%s", plugin->table.name, option->key);
            pmtap_nearest_offer(nearest, name, NULL);
        }
    }
}

/* Variables that are not settings may share the prefix, so only a near miss is an error. */
static void check_unknown_variable(const struct pmtap_setting *setting, bool is_in_section)
{
    struct pmtap_nearest nearest = {.word = setting->key};
    offer_keys(&nearest);
    pmtap_nearest_offer(&nearest, "config", NULL);
    pmtap_nearest_offer(&nearest, "site_config", NULL);
    if (nearest.distance == 0)
        return;
    bool is_near = nearest.distance <= pmtap_min(3, strlen(setting->key) / 3) ||
                   (nearest.distance == 3 && strstr(nearest.best, setting->key));
    if (!is_near && !is_in_section)
        return;
    for (char *letter = nearest.best; *letter; letter++) {
        if (*letter == '.')
            *letter = '_';
        else if (*letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
    }
    pmtap_config_complain(setting, "unknown variable; did you mean PMTAP_%s?", nearest.best);
}

/* A backend that is installed but not chosen may have a section, which is then not checked. */
static void check_section(const struct pmtap_setting *setting)
{
    char section[64];
    snprintf(section, sizeof section, "%.*s", (int)strcspn(setting->key, "."), setting->key);
    struct pmtap_nearest nearest = {.word = section};
    pmtap_nearest_offer(&nearest, "schedule", NULL);
    PMTAP_EACH_PLUGIN (plugin)
        pmtap_nearest_offer(&nearest, plugin->table.name, NULL);
    pmtap_plugins_offer(pmtap_nearest_offer, &nearest);
    if (nearest.distance != 0)
        pmtap_config_suggest(setting, "unknown section", &nearest);
}

static void check_unknown_key(const struct pmtap_setting *setting, bool is_in_section)
{
    const char *dot = strchr(setting->key, '.');
    struct pmtap_nearest nearest = {.word = dot ? dot + 1 : ""};
    pmtap_settings_offer(&nearest);
    if (nearest.distance == 0) {
        pmtap_config_complain(setting, "'%s' belongs above the first section", nearest.best);
        return;
    }
    if (dot && !is_in_section) {
        check_section(setting);
        return;
    }
    nearest = (struct pmtap_nearest){.word = setting->key};
    offer_keys(&nearest);
    pmtap_config_suggest(setting, "unknown key", &nearest);
}

static void check_key(struct pmtap_setting *setting)
{
    bool is_in_section = pmtap_setting_key_in(setting, "schedule") != NULL;
    PMTAP_EACH_PLUGIN (plugin) {
        const char *key = pmtap_setting_key_in(setting, plugin->table.name);
        const pmtap_option *option = key ? pmtap_plugin_option(plugin, key) : NULL;
        uint64_t unused_value;
        if (option) {
            pmtap_config_check_type(setting, option->type, &unused_value);
            return;
        }
        is_in_section |= key != NULL;
    }
    setting->is_rejected = true;
    if (setting->is_variable)
        check_unknown_variable(setting, is_in_section);
    else
        check_unknown_key(setting, is_in_section);
}

void pmtap_plugins_check_keys(void)
{
    struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++) {
        if (!pmtap_setting_is_core(setting))
            check_key(setting);
    }
}
