#include "config.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "message.h"
#include "pmtap_plugin.h"

#define PREFIX "PMTAP_"

enum { SETTING_LIMIT = 512, COMPLAINT_LIMIT = 20 };

/* Static, because the settings say how much memory to take. Untouched pages cost nothing. */
static struct {
    size_t count, text_used;
    unsigned errors;
    struct pmtap_setting settings[SETTING_LIMIT];
    char text[2 * PMTAP_CONFIG_FILE_MAX];
} config;

void pmtap_config_reset(void)
{
    config.count = config.text_used = config.errors = 0;
}

static char *keep(const char *prefix, const char *text, size_t length)
{
    char *kept = config.text + config.text_used;
    size_t size = strlen(prefix) + 1 + length + 1;
    if (size > sizeof config.text - config.text_used) {
        pmtap_config_complain(NULL, "the settings take more than %zu bytes", sizeof config.text);
        return NULL;
    }
    config.text_used += size;
    snprintf(kept, size, "%s%s%.*s", prefix, *prefix ? "." : "", (int)length, text);
    return kept;
}

char *pmtap_config_keep(const char *text)
{
    return keep("", text, strlen(text));
}

void pmtap_config_add(const char *section, const char *key, const char *value,
                      struct pmtap_setting *setting)
{
    char *whole_key = keep(section, key, strlen(key));
    setting->key = whole_key;
    setting->value = pmtap_config_keep(value);
    if (!whole_key || !setting->value)
        return;
    for (char *letter = whole_key; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : pmtap_lower(*letter));
    struct pmtap_setting *slot = config.settings;
    for (; slot < config.settings + config.count; slot++) {
        if (setting->line && slot->origin == setting->origin && strcmp(slot->key, whole_key) == 0) {
            pmtap_config_complain(setting, "'%s' is already set on line %u", whole_key, slot->line);
            return;
        }
    }
    if (config.count == SETTING_LIMIT) {
        pmtap_config_complain(setting, "more than %d settings", SETTING_LIMIT);
        return;
    }
    *slot = *setting;
    config.count++;
}

/* Takes NAME=VALUE, where the key is the name after `skip` bytes: a variable's prefix. */
static void add_assignment(const char *assignment, size_t skip)
{
    char *name = pmtap_config_keep(assignment), *value = name;
    if (!name)
        return;
    strsep(&value, "=");
    struct pmtap_setting setting = {.origin = skip ? name : "-s", .is_variable = skip};
    pmtap_config_add("", pmtap_trim(name + skip), pmtap_trim(value), &setting);
}

void pmtap_config_read_variables(void)
{
    /* A set-user-id program must not load what its caller names. */
    for (char **variable = getauxval(AT_SECURE) ? NULL : environ; variable && *variable;
         variable++) {
        const char *equals = strchr(*variable, '=');
        if (strncmp(*variable, PREFIX, strlen(PREFIX)) == 0 && equals && equals[1])
            add_assignment(*variable, strlen(PREFIX));
    }
}

void pmtap_config_read_flag(const char *assignment)
{
    if (strchr(assignment, '=') && *assignment != '=')
        add_assignment(assignment, 0);
    else
        pmtap_config_complain(NULL, "-s needs KEY=VALUE, not '%.200s'", assignment);
}

struct pmtap_setting *pmtap_config_at(size_t index)
{
    return index < config.count ? &config.settings[index] : NULL;
}

const char *pmtap_setting_key_in(const struct pmtap_setting *setting, const char *section)
{
    size_t length = strlen(section);
    if (!length)
        return setting->key;
    if (strncmp(setting->key, section, length) != 0)
        return NULL;
    return setting->key[length] == (setting->is_variable ? '_' : '.') ? setting->key + length + 1
                                                                      : NULL;
}

struct pmtap_setting *pmtap_config_find(const char *section, const char *key)
{
    for (size_t i = config.count; i-- > 0;) {
        const char *given = pmtap_setting_key_in(&config.settings[i], section);
        if (given && !config.settings[i].is_rejected && strcmp(given, key) == 0)
            return &config.settings[i];
    }
    return NULL;
}

void pmtap_config_complain(const struct pmtap_setting *setting, const char *format, ...)
{
    char text[PMTAP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (__atomic_add_fetch(&config.errors, 1, __ATOMIC_RELAXED) > COMPLAINT_LIMIT)
        pmtap_warn(PMTAP_E_CONFIG, "further bad settings are not shown");
    else if (!setting)
        pmtap_warn(PMTAP_E_CONFIG, "%s", text);
    else if (setting->line)
        pmtap_warn(PMTAP_E_CONFIG, "%.500s:%u: %s", setting->origin, setting->line, text);
    else
        pmtap_warn(PMTAP_E_CONFIG, "%.500s: %s", setting->origin, text);
}

void pmtap_config_suggest(const struct pmtap_setting *setting, const char *what,
                          const struct pmtap_nearest *nearest)
{
    const char *lead = "", *words = "", *end = "";
    size_t length = 0;
    if (nearest->is_plausible) {
        lead = "; did you mean '", words = nearest->best, end = "'?";
        length = sizeof nearest->best;
    } else if (nearest->choices[0] && !nearest->has_many) {
        lead = "; choose from:", words = nearest->choices;
        length = strlen(words) - strlen(",");
    }
    pmtap_config_complain(setting, "%s '%.200s'%s%.*s%s", what, nearest->word, lead, (int)length,
                          words, end);
}

bool pmtap_config_check_type(struct pmtap_setting *setting, uint32_t type, uint64_t *value)
{
    if (type != PMTAP_OPTION_TEXT)
        *strchrnul(setting->value, '#') = '\0';
    if (pmtap_parse_value(type, setting->value, value))
        return true;
    setting->is_rejected = true;
    pmtap_config_complain(setting, "%s must be %s, not '%.200s'", setting->key,
                          pmtap_value_example(type), setting->value);
    return false;
}

unsigned pmtap_config_errors(void)
{
    return __atomic_load_n(&config.errors, __ATOMIC_RELAXED);
}
