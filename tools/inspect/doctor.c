#include "inspect/doctor.h"

#include "inspect/doctor_core.h"
#include "settings.h"

static void tell(void *count, const char *feature, int status, const char *detail, const char *cure)
{
    ++*(size_t *)count;
    probe_send(NOTE_FINDING, status, feature, detail, cure);
}

static bool has_settings(const char *backend)
{
    const struct pmtap_setting *setting;
    for (size_t i = 0; (setting = pmtap_config_at(i)); i++)
        if (pmtap_setting_key_in(setting, backend))
            return true;
    return false;
}

static void check(struct pmtap_plugin *plugin, const char *feature)
{
    probe_begin("checking its settings");
    int status = plugin->table.check(&plugin->host);
    if (!send_messages(feature, NULL))
        probe_send(NOTE_FINDING, status, feature, status < 0 ? "it gave no reason" : "passed",
                   NULL);
}

static void examine(struct pmtap_plugin *plugin)
{
    size_t verdicts = 0;
    if (plugin->table.diagnose) {
        probe_begin("trying its features");
        plugin->table.diagnose(&plugin->host, tell, &verdicts);
        send_messages("message", NULL);
    }
    if (plugin->table.check && (!verdicts || has_settings(plugin->table.name)))
        check(plugin, verdicts ? "settings" : "check");
    else if (!verdicts)
        probe_send(NOTE_FINDING, PMTAP_OK, "plugin", "it loads, and has no checks", NULL);
}

int doctor_examine(struct inspection *inspection, char *const *backends)
{
    return inspection_run(inspection, backends, examine, doctor_examine_core);
}

void doctor_text(FILE *out, const struct inspection *inspection)
{
    struct page page = page_on(out);
    fputs("core " PMTAP_VERSION "\n", out);
    print_findings(&page, &inspection->settings);
    print_findings(&page, &inspection->probes[inspection->backends.count]);
    for (size_t i = 0; i < inspection->backends.count; i++) {
        fputc('\n', out);
        print_backend(&page, inspection, i);
        print_findings(&page, &inspection->probes[i]);
    }
}

void doctor_json(FILE *out, const struct inspection *inspection)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_count(&json, "version", 1);
    json_open(&json, "core", '[');
    json_findings(&json, &inspection->settings);
    json_findings(&json, &inspection->probes[inspection->backends.count]);
    json_close(&json, ']');
    json_line(&json);
    json_open(&json, "backends", '[');
    for (size_t i = 0; i < inspection->backends.count; i++) {
        json_open_backend(&json, inspection, i);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_close(&json, '}');
}
