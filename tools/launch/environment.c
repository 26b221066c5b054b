#include "launch/environment.h"

#include "console/prefix.h"
#include "console/say.h"
#include "late_start.h"
#include "launch/inquiry.h"
#include "settings.h"
#include "system.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void export_exactly(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        exit(cli_fail("cannot set %s: %s", name, strerror(errno)));
}

/* Returns the exported copy. */
static const char *export_value(const char *name, const char *value)
{
    /* An empty variable counts as unset; a blank is trimmed to the empty value. */
    export_exactly(name, *value ? value : " ");
    return getenv(name);
}

static void export_setting(const struct pmtap_setting *setting, bool beats_variable)
{
    char *name = string_format("PMTAP_%s", setting->key);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '.' ? '_' : toupper((uint8_t)*letter));
    if (beats_variable || !pmtap_variable(name))
        export_value(name, setting->value);
    free(name);
}

static const char *export_path(const char *name, const char *path)
{
    char absolute[PMTAP_PATH_SIZE];
    return export_value(name, pmtap_absolute_path(path, absolute) ? absolute : path);
}

/* A pipe is empty once it is read, and a descriptor's name means nothing to another process. */
static bool can_be_read_again(const char *path)
{
    static const char *const descriptors[] = {"/dev/fd/", "/dev/stdin", "/proc/"};
    for (size_t i = 0; i < sizeof descriptors / sizeof *descriptors; i++)
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return false;
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static void export_file(const char *name)
{
    const char *path = pmtap_variable(name);
    if (!path)
        return;
    if (can_be_read_again(path)) {
        export_path(name, path);
        return;
    }
    const struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++)
        if (setting->line && strcmp(setting->origin, path) == 0 &&
            pmtap_config_find("", setting->key) == setting)
            export_setting(setting, false);
    unsetenv(name);
}

/* Makes absolute those items that hold one of `marks`, or all if it is null. */
static char *absolute_list(const char *list, char separator, const char *marks)
{
    char *result = string_format("%s", "");
    for (struct text rest = text_of(list); rest.length;) {
        struct text part = text_split(&rest, separator);
        char *copy = string_format("%.*s", (int)part.length, part.bytes);
        char *item = marks ? pmtap_trim(copy) : copy, absolute[PMTAP_PATH_SIZE];
        bool is_moved = *item && (!marks || strpbrk(item, marks)) &&
                        pmtap_absolute_path(item, absolute) && !strchr(absolute, separator);
        string_append(&result, "%.*s%s", *result != '\0', &separator, is_moved ? absolute : item);
        free(copy);
    }
    return result;
}

/* The program may change directory before its first event. */
static void export_paths(void)
{
    struct pmtap_settings *settings = &pmtap_settings;
    settings->output = export_path("PMTAP_OUTPUT", settings->output);
    if (settings->arena_dir[0] != '/' && !pmtap_is_word(settings->arena_dir, "none"))
        settings->arena_dir = export_path("PMTAP_ARENA_DIR", settings->arena_dir);

    char *list = absolute_list(settings->plugin_path, ':', NULL);
    export_value("PMTAP_PLUGIN_PATH", list);
    free(list);
    if (strpbrk(settings->backends, "/.")) {
        list = absolute_list(settings->backends, ',', "/.");
        export_value("PMTAP_BACKENDS", list);
        free(list);
    }
}

/* The prefix may have moved since it was built. */
static void prefer_own_plugins(void)
{
    static char *path;
    path = path ? path : path_in_prefix("lib/pmtap");
    if (path && access(path, X_OK) == 0)
        pmtap_settings.plugin_path = path;
}

void run_settings_read(const char *config, const struct lines *flags)
{
    if (config)
        export_value("PMTAP_CONFIG", config);
    pmtap_remember_stderr();
    pmtap_settings_gather(NULL);
    for (size_t i = 0; i < flags->count; i++)
        pmtap_config_read_flag(flags->items[i]);
    pmtap_settings_apply();
    if (!pmtap_config_find("", "plugin_path"))
        prefer_own_plugins();
}

/* A hook decides on it before anything has read a config file. */
static void export_late_start(void)
{
    char *pid = string_format("%d", (int)getpid());
    export_value(LATE_START_PARENT, pid);
    free(pid);
    if (pmtap_settings.short_commands)
        export_value(LATE_START_SETTING, "on");
}

static void export_settings(void)
{
    export_file("PMTAP_CONFIG");
    export_file("PMTAP_SITE_CONFIG");
    const struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++)
        if (!setting->line && !setting->is_variable)
            export_setting(setting, true);
    export_paths();
    export_late_start();
}

static void add_backend(const char *name)
{
    const char *others = pmtap_settings.backends;
    char *flag = pmtap_is_word(others, "none") ? string_format("backends=%s", name)
                                               : string_format("backends=%s,%s", others, name);
    const char *plugin_path = pmtap_settings.plugin_path;
    pmtap_config_read_flag(flag);
    pmtap_settings_apply();
    pmtap_settings.plugin_path = plugin_path;
    free(flag);
}

int run_settings_prepare(const char *backend, struct lines *hooks)
{
    struct lines variables = {0};
    if (backend)
        add_backend(backend);
    int status = run_ask_backends(&variables);
    if (status == STATUS_OK)
        export_settings();
    for (size_t i = 0; status == STATUS_OK && i < variables.count; i++) {
        char *value = variables.items[i];
        const char *name = strsep(&value, "=");
        export_exactly(name, value);
        if (strncmp(name, "PMTAP_", strlen("PMTAP_")) != 0)
            lines_add(hooks, "%s", name);
    }
    lines_free(&variables);
    return status;
}
