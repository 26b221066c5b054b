#include "settings.h"

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "format.h"
#include "system.h"

#define KEY(name, type, fallback, least, most, help)                                          \
    {                                                                                         \
        "", {#name, type, fallback, help}, offsetof(struct pmtap_settings, name), least, most \
    }
#define SCHEDULE_KEY(name, type, fallback, least, help)                                            \
    {                                                                                              \
        "schedule", {#name, type, fallback, help}, offsetof(struct pmtap_settings, schedule.name), \
            least, UINT32_MAX                                                                      \
    }
#define IO_KEY(name, type, fallback, most, help)                                               \
    {                                                                                          \
        "io", {#name, type, fallback, help}, offsetof(struct pmtap_settings, io.name), 0, most \
    }
#define DAY (86400 * PMTAP_SECOND)
#define PATH_MOST (PMTAP_PATH_SIZE - 256) /* leaves room for a file name */

struct pmtap_settings pmtap_settings;

/* The bounds of a text are on its length. */
const struct pmtap_key pmtap_keys[] = {
    KEY(output, PMTAP_OPTION_TEXT, "pmtap-out", 1, PATH_MOST, "directory for recordings"),
    KEY(backends, PMTAP_OPTION_TEXT, "auto", 1, PATH_MOST,
        "auto, none, names, or paths to .so files"),
    KEY(timeline, PMTAP_OPTION_SWITCH, "on", 0, 1, "keep each call, as well as totals"),
    KEY(buffer_size, PMTAP_OPTION_BYTES, "2M", 1024, UINT64_C(16) << 30,
        "timeline buffer of a process"),
    KEY(when_full, PMTAP_OPTION_TEXT, "drop", 0, PATH_MOST, "drop or wait"),
    KEY(timeline_ranks, PMTAP_OPTION_TEXT, "all", 0, PATH_MOST, "ranks that keep a timeline"),
    KEY(timeline_min_duration, PMTAP_OPTION_DURATION, "0", 0, DAY,
        "leave shorter calls off the timeline"),
    KEY(max_file_size, PMTAP_OPTION_BYTES, "0", 0, UINT64_MAX,
        "end the timeline here; 0: no limit"),
    KEY(flush_interval, PMTAP_OPTION_DURATION, "5s", PMTAP_MILLISECOND, DAY,
        "time between checkpoints"),
    KEY(io_timeout, PMTAP_OPTION_DURATION, "10s", PMTAP_MILLISECOND, DAY,
        "longest wait for the output"),
    KEY(arena_dir, PMTAP_OPTION_TEXT, "/dev/shm", 1, PATH_MOST,
        "where data survives a kill, or none"),
    KEY(children, PMTAP_OPTION_SWITCH, "on", 0, 1, "record the children of a recording process"),
    KEY(short_commands, PMTAP_OPTION_SWITCH, "off", 0, 1,
        "hooks record even the shortest processes"),
    KEY(run_id, PMTAP_OPTION_TEXT, "", 0, PATH_MOST, "groups processes into one run"),
    KEY(strict, PMTAP_OPTION_SWITCH, "off", 0, 1,
        "record nothing rather than less than was asked for"),
    KEY(plugin_path, PMTAP_OPTION_TEXT, PMTAP_PLUGIN_DIR, 1, PATH_MOST,
        "directories, parted by colons"),
    KEY(max_paths, PMTAP_OPTION_COUNT, "8192", 1, PMTAP_NODE_LIMIT / 2,
        "call paths, over all threads"),
    KEY(max_names, PMTAP_OPTION_COUNT, "4096", 1, PMTAP_ID_LIMIT / 2, "distinct names"),
    KEY(max_threads, PMTAP_OPTION_COUNT, "512", 1, PMTAP_THREAD_LIMIT / 2,
        "threads recording at once"),
    KEY(max_depth, PMTAP_OPTION_COUNT, "128", 1, PMTAP_DEPTH_LIMIT - 1, "nested regions"),
    SCHEDULE_KEY(skip_first, PMTAP_OPTION_COUNT, "0", 0, "steps before the first cycle"),
    SCHEDULE_KEY(wait, PMTAP_OPTION_COUNT, "0", 0, "idle steps in a cycle"),
    SCHEDULE_KEY(warmup, PMTAP_OPTION_COUNT, "0", 0, "steps in which backends get ready"),
    SCHEDULE_KEY(active, PMTAP_OPTION_COUNT, "1", 1, "steps on the timeline in a cycle"),
    SCHEDULE_KEY(repeat, PMTAP_OPTION_COUNT, "0", 0, "cycles; 0: until the end"),
    SCHEDULE_KEY(step_region, PMTAP_OPTION_TEXT, "", 0, "a region whose end is a step"),
    IO_KEY(include, PMTAP_OPTION_TEXT, "", PATH_MOST,
           "globs of the only files for hook io to record"),
    IO_KEY(exclude, PMTAP_OPTION_TEXT, "", PATH_MOST, "globs of files for hook io to leave out"),
    IO_KEY(max_files, PMTAP_OPTION_COUNT, "2048", 1 << 20, "files with totals of their own"),
    {NULL, {NULL, 0, NULL, NULL}, 0, 0, 0}};

const char *pmtap_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

static void read_if_named(const char *path)
{
    if (path)
        pmtap_config_read_file(path);
}

void pmtap_settings_gather(const char *path)
{
    pmtap_config_reset();
    read_if_named(pmtap_variable("PMTAP_SITE_CONFIG"));
    read_if_named(path);
    read_if_named(pmtap_variable("PMTAP_CONFIG"));
    pmtap_config_read_variables();
}

static const struct pmtap_key *key_of(const struct pmtap_setting *setting)
{
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++) {
        const char *name = pmtap_setting_key_in(setting, key->section);
        if (name && strcmp(name, key->option.key) == 0)
            return key;
    }
    return NULL;
}

bool pmtap_setting_is_core(const struct pmtap_setting *setting)
{
    return key_of(setting) != NULL;
}

void pmtap_settings_offer_key(struct pmtap_nearest *nearest, const char *section, const char *key)
{
    char name[PMTAP_WORD_SIZE];
    snprintf(name, sizeof name, "%s.%s", section, key);
    pmtap_nearest_offer(nearest, name + !*section, NULL);
}

void pmtap_settings_offer(struct pmtap_nearest *nearest)
{
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++)
        pmtap_settings_offer_key(nearest, key->section, key->option.key);
}

bool pmtap_next_backend(const char **list, char *item)
{
    const char *text = *list;
    for (size_t length; (length = *text == ',' ? 1 : pmtap_blank_length(text));)
        text += length;
    bool is_path = strcspn(text, "/.") < strcspn(text, ",");
    char *out = item;
    for (; *text && *text != ',' && (is_path || !pmtap_blank_length(text)); text++)
        *out++ = (char)(is_path ? *text : pmtap_lower(*text));
    *out = '\0';
    *list = text;
    return *pmtap_trim(item);
}

static bool is_backend_list(const char *list)
{
    char item[PMTAP_PATH_SIZE];
    bool has_none = false, has_other = false;
    while (pmtap_next_backend(&list, item))
        *(strcmp(item, "none") == 0 ? &has_none : &has_other) = true;
    return has_none != has_other;
}

static bool is_valid_text(const struct pmtap_key *key, const struct pmtap_setting *setting)
{
    const char *text = setting->value;
    if (key->offset == offsetof(struct pmtap_settings, when_full)) {
        /* The message itself names the choices. */
        struct pmtap_nearest nearest = {.word = text, .has_many = true};
        pmtap_nearest_offer(&nearest, "drop", NULL);
        pmtap_nearest_offer(&nearest, "wait", NULL);
        if (nearest.distance == 0)
            return true;
        pmtap_config_suggest(setting, "when_full is drop or wait, not", &nearest);
        return false;
    }
    size_t length = strlen(text);
    if (length < key->least || length > key->most) {
        pmtap_config_complain(setting, "%s %s", setting->key,
                              length ? "is too long" : "needs a value");
        return false;
    }
    const char *form;
    if (key->offset == offsetof(struct pmtap_settings, timeline_ranks) &&
        pmtap_ranks_include(text, 0) < 0)
        form = "all or a list such as 0,4-7";
    else if (key->offset == offsetof(struct pmtap_settings, backends) && !is_backend_list(text))
        form = "either none or a list of backends";
    else
        return true;
    pmtap_config_complain(setting, "%s must be %s, not '%.200s'", setting->key, form, text);
    return false;
}

static bool is_valid(const struct pmtap_key *key, struct pmtap_setting *setting)
{
    uint64_t value;
    if (key->option.type == PMTAP_OPTION_TEXT)
        return is_valid_text(key, setting);
    if (!pmtap_config_check_type(setting, key->option.type, &value))
        return false;
    if (key->least <= value && value <= key->most)
        return true;
    bool is_time = key->option.type == PMTAP_OPTION_DURATION;
    uint64_t bound = value < key->least ? key->least : key->most;
    pmtap_config_complain(setting, "%s must be at %s %llu%s, not '%.200s'", setting->key,
                          value < key->least ? "least" : "most",
                          (unsigned long long)(is_time ? bound / PMTAP_MILLISECOND : bound),
                          is_time ? "ms" : "", setting->value);
    return false;
}

static void assign(const struct pmtap_key *key, const char *text)
{
    void *field = (char *)&pmtap_settings + key->offset;
    if (key->option.type == PMTAP_OPTION_TEXT)
        *(const char **)field = text;
    else
        pmtap_parse_value(key->option.type, text, field);
}

/* The library may have moved since it was built. Unlike dladdr, this waits for no constructor. */
static int prefer_plugins_beside(struct dl_phdr_info *object, size_t unused_size, void *unused)
{
    (void)unused_size, (void)unused;
    static char path[PATH_MAX + sizeof "/pmtap"];
    if (!strstr(object->dlpi_name, "/libpmtap.so") || !realpath(object->dlpi_name, path))
        return 0;
    memcpy(strrchr(path, '/'), "/pmtap", sizeof "/pmtap");
    if (!strchr(path, ':') && access(path, X_OK) == 0)
        pmtap_settings.plugin_path = path;
    return 1;
}

void pmtap_settings_apply(void)
{
    for (const struct pmtap_key *key = pmtap_keys; key->section; key++)
        assign(key, key->option.fallback);
    dl_iterate_phdr(prefer_plugins_beside, NULL);
    struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++) {
        const struct pmtap_key *key = key_of(setting);
        if (key && is_valid(key, setting))
            assign(key, setting->value);
        else if (key)
            setting->is_rejected = true;
    }
}
