#include "inspect/inspection.h"

#include "catalog.h"
#include "console/say.h"
#include "launch/environment.h"
#include "launch/program.h"
#include "message.h"
#include "reader/cursor.h"
#include "reader/memory.h"
#include "settings.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>

enum { SHOWN_OUTPUT = 400 };

struct errand {
    const char *backend;
    void (*ask)(struct pmtap_plugin *plugin);
};

void inspection_start(struct inspection *inspection, const char *config, const struct lines *flags)
{
    *inspection = (struct inspection){0};
    program_prepare(&(struct program){0});
    pmtap_messages_leave_to_others(true); /* bad settings become findings */
    run_settings_read(config, flags);
}

/* In the children --------------------------------------------------------------------------- */

static pmtap_id first_unsent;

static bool next_message(int *status, char **text)
{
    while (first_unsent < pmtap_catalog_end()) {
        const struct pmtap_entry *entry =
            pmtap_catalog_entry(first_unsent++, PMTAP_PROFILE_MESSAGE);
        if (!entry)
            continue;
        struct cursor fields = cursor_over(entry->bytes, entry->length);
        *status = (int)cursor_signed(&fields);
        cursor_text(&fields); /* its source */
        *text = (char *)text_copy(cursor_text(&fields)).bytes;
        return true;
    }
    return false;
}

bool send_messages(const char *feature, const char *cure)
{
    bool has_error = false;
    char *text;
    for (int status; next_message(&status, &text); free(text)) {
        probe_send(NOTE_FINDING, status, feature, text, cure);
        has_error |= status < 0;
    }
    return has_error;
}

static void load(const char *list)
{
    struct pmtap_setting *setting;
    while ((setting = pmtap_config_find("", "backends")))
        setting->is_rejected = true; /* or messages would blame it for `list` */
    pmtap_settings.backends = list;
    pmtap_plugins_load(NULL);
}

static void load_and_ask(void *argument)
{
    const struct errand *errand = argument;
    probe_begin("loading");
    load(errand->backend);
    int status;
    char *text;
    if (!pmtap_plugins.count && next_message(&status, &text))
        probe_send(NOTE_FINDING, PMTAP_E_FAILED, "plugin", text,
                   "check its name and plugin_path, install any library that it lacks, or build it "
                   "again for this pmtap");
    first_unsent = pmtap_catalog_end(); /* only all backends together can judge the keys */
    pmtap_messages_leave_to_others(false);
    PMTAP_EACH_PLUGIN (plugin) {
        const pmtap_backend *table = &plugin->table;
        probe_send(NOTE_BACKEND, (int)table->flags, table->name, table->version, NULL);
        errand->ask(plugin);
    }
}

static void load_together(void *list)
{
    probe_begin("reading the settings");
    first_unsent = 0;
    load(list);
    send_messages("settings", NULL);
}

/* In the command ---------------------------------------------------------------------------- */

static void add_backend(void *listener, const char *name, const char *unused_help)
{
    (void)unused_help;
    struct lines *backends = listener;
    for (size_t i = 0; i < backends->count; i++)
        if (strcmp(backends->items[i], name) == 0)
            return;
    lines_add(backends, "%s", name);
}

static void add_listed(struct lines *backends, const char *list, bool takes_auto)
{
    char *item = allocate(strlen(list) + 1, 1);
    while (pmtap_next_backend(&list, item)) {
        item[strnlen(item, PMTAP_PATH_SIZE - 1)] = '\0';
        bool is_auto = strcmp(item, "auto") == 0;
        if (is_auto && takes_auto)
            pmtap_plugins_offer(add_backend, backends);
        else if (!is_auto && strcmp(item, "none") != 0)
            add_backend(backends, item, NULL);
    }
    free(item);
}

const struct probe_note *identity_of(const struct probe *probe)
{
    for (size_t i = 0; i < probe->note_count; i++)
        if (probe->notes[i].kind == NOTE_BACKEND)
            return &probe->notes[i];
    return NULL;
}

/* Turns the child's failure into a finding. Returns whether all went well. */
static bool settle(struct probe *probe, const char *feature, const char *cure)
{
    if (probe->failure) {
        char *detail =
            string_format("%s%s%s", probe->failure, *probe->stage ? " on " : "", probe->stage);
        struct text output = text_start(text_of(probe->output), SHOWN_OUTPUT);
        if (output.length)
            string_append(&detail, "; it printed: %.*s", (int)output.length, output.bytes);
        *APPEND(probe->notes, probe->note_count) = (struct probe_note){
            NOTE_FINDING, PMTAP_E_FAILED, string_format("%s", feature), detail,
            string_format("%s%s",
                          probe->has_hung ? "if it is only slow, raise io_timeout; otherwise " : "",
                          cure)};
    }
    for (size_t i = 0; i < probe->note_count; i++)
        if (probe->notes[i].kind == NOTE_FINDING && probe->notes[i].number == PMTAP_E_CONFIG)
            return false;
    return !probe->failure;
}

/* With the backends that loaded, and those that the settings name and that were not tried. */
static bool judge_settings(struct inspection *inspection)
{
    struct lines backends = {0};
    for (size_t i = 0; i < inspection->backends.count; i++)
        add_backend(&backends, inspection->backends.items[i], NULL);
    add_listed(&backends, pmtap_settings.backends, false);
    char *list = string_format("none");
    for (size_t i = 0; i < backends.count; i++)
        if (i >= inspection->backends.count || identity_of(&inspection->probes[i]))
            string_append(&list, ",%s", backends.items[i]);
    probe_start(&inspection->settings, load_together, list);
    probes_wait(&inspection->settings, 1);
    free(list);
    lines_free(&backends);
    return settle(&inspection->settings, "settings", "name fewer backends");
}

int inspection_run(struct inspection *inspection, char *const *words,
                   void (*ask)(struct pmtap_plugin *plugin), void (*ask_core)(void *unused))
{
    struct lines *backends = &inspection->backends;
    if (!*words) {
        pmtap_plugins_offer(add_backend, backends);
        add_listed(backends, pmtap_settings.backends, false);
    }
    for (; *words; words++)
        add_listed(backends, *words, true);

    first_unsent = pmtap_catalog_end(); /* those so far are about the settings */
    struct probe *probes = inspection->probes = allocate(backends->count + 1, sizeof *probes);
    for (size_t i = 0; i < backends->count; i++)
        probe_start(&probes[i], load_and_ask, &(struct errand){backends->items[i], ask});
    if (ask_core)
        probe_start(&probes[backends->count], ask_core, NULL);
    probes_wait(probes, backends->count + 1);

    bool is_well = settle(&probes[backends->count], "core", "choose another directory");
    for (size_t i = 0; i < backends->count; i++) {
        is_well &= settle(&probes[i], "plugin", "leave it out of backends, and tell its authors");
        is_well &= identity_of(&probes[i]) != NULL;
    }
    is_well &= judge_settings(inspection);
    return is_well ? STATUS_OK : STATUS_FAILED;
}

void inspection_free(struct inspection *inspection)
{
    for (size_t i = 0; inspection->probes && i <= inspection->backends.count; i++)
        probe_free(&inspection->probes[i]);
    free(inspection->probes);
    probe_free(&inspection->settings);
    lines_free(&inspection->backends);
}
